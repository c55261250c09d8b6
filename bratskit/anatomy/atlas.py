"""The published atlases, merged into the three maps that are carried onto a patient."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.anatomy.atlas_files import TEMPLATE_GRID, LabelAtlas, probability_maps, template
from bratskit.anatomy.names import AtlasStructure, Parcel

# Words in the names of each parcel's Harvard-Oxford maps.
_HARVARD_OXFORD = {
    Parcel.FRONTAL_POLE: ["Frontal_Pole"],
    Parcel.SUPERIOR_FRONTAL_GYRUS: ["Superior_Frontal"],
    Parcel.MIDDLE_FRONTAL_GYRUS: ["Middle_Frontal"],
    Parcel.INFERIOR_FRONTAL_GYRUS: ["Inferior_Frontal"],
    Parcel.PRECENTRAL_GYRUS: ["Precentral"],
    Parcel.SUPPLEMENTARY_MOTOR_AREA: ["Juxtapositional"],
    Parcel.MEDIAL_FRONTAL_CORTEX: ["Frontal_Medial", "Subcallosal", "Paracingulate"],
    Parcel.ORBITOFRONTAL_CORTEX: ["Frontal_Orbital"],
    Parcel.ANTERIOR_CINGULATE_GYRUS: ["Cingulate_Gyrus_anterior"],
    Parcel.FRONTAL_OPERCULUM: ["Frontal_Operculum"],
    Parcel.CENTRAL_OPERCULUM: ["Central_Opercular"],
    Parcel.TEMPORAL_POLE: ["Temporal_Pole"],
    Parcel.SUPERIOR_TEMPORAL_GYRUS: ["Superior_Temporal", "Planum", "Heschl"],
    Parcel.MIDDLE_TEMPORAL_GYRUS: ["Middle_Temporal"],
    Parcel.INFERIOR_TEMPORAL_GYRUS: ["Inferior_Temporal"],
    Parcel.FUSIFORM_GYRUS: ["Temporal_Fusiform", "Temporal_Occipital_Fusiform"],
    Parcel.PARAHIPPOCAMPAL_GYRUS: ["Parahippocampal"],
    Parcel.HIPPOCAMPUS: ["Hippocampus"],
    Parcel.AMYGDALA: ["Amygdala"],
    Parcel.POSTCENTRAL_GYRUS: ["Postcentral"],
    Parcel.SUPERIOR_PARIETAL_LOBULE: ["Superior_Parietal"],
    Parcel.SUPRAMARGINAL_GYRUS: ["Supramarginal"],
    Parcel.ANGULAR_GYRUS: ["Angular"],
    Parcel.PRECUNEUS: ["Precuneous"],
    Parcel.POSTERIOR_CINGULATE_GYRUS: ["Cingulate_Gyrus_posterior"],
    Parcel.PARIETAL_OPERCULUM: ["Parietal_Operculum"],
    Parcel.LATERAL_OCCIPITAL_CORTEX: ["Lateral_Occipital"],
    Parcel.CALCARINE_CORTEX: ["calcarine"],
    Parcel.CUNEUS: ["Cuneal"],
    Parcel.LINGUAL_GYRUS: ["Lingual"],
    Parcel.OCCIPITAL_FUSIFORM_GYRUS: ["Occipital_Fusiform_Gyrus"],
    Parcel.OCCIPITAL_POLE: ["Occipital_Pole"],
    Parcel.INSULA: ["Insular"],
    Parcel.THALAMUS: ["Thalamus"],
    Parcel.CAUDATE_NUCLEUS: ["Caudate", "Accumbens"],
    Parcel.LENTIFORM_NUCLEUS: ["Putamen", "Pallidum"],
    Parcel.BRAINSTEM: ["Brain-Stem"],
}
# What Harvard-Oxford lacks comes from Neuromorphometrics.
_NEUROMORPHOMETRICS = {
    Parcel.SUBTHALAMIC_REGION: ["Ventral_DC"],
    Parcel.CEREBELLAR_HEMISPHERE: ["Cerebellum"],
    Parcel.VERMIS: ["Vermal"],
}
# Harvard-Oxford's lateral occipital cortex reaches far into what clinicians call the parietal lobe.
_PARIETAL_IN_NEUROMORPHOMETRICS = {
    Parcel.SUPERIOR_PARIETAL_LOBULE: ["superior_parietal"],
    Parcel.ANGULAR_GYRUS: ["angular"],
}
_LATERAL_VENTRICLE = ["Lateral_Ventric"]
_WERNICKE = ["Left_Superior_Temporal_Gyrus_posterior", "Left_Planum_Temporale"]
_CALLOSUM = ["Callosal_body"]
_JUELICH = {
    AtlasStructure.MOTOR_CORTEX: ["Primary_motor"],
    AtlasStructure.SENSORY_CORTEX: ["cortex_BA1_", "cortex_BA2_", "cortex_BA3"],
    AtlasStructure.BROCA_AREA: ["BA44_L", "BA45_L"],
    AtlasStructure.VISUAL_CORTEX: ["V1_BA17"],
    AtlasStructure.CORTICOSPINAL_TRACT: ["Corticospinal"],
    AtlasStructure.OPTIC_RADIATION: ["Optic_radiation"],
    AtlasStructure.SUPERIOR_LONGITUDINAL_FASCICULUS: ["Superior_longitudinal"],
    AtlasStructure.INFERIOR_FRONTO_OCCIPITAL_FASCICULUS: ["Inferior_occipito-frontal"],
    AtlasStructure.UNCINATE_FASCICULUS: ["Uncinate"],
    AtlasStructure.CINGULUM: ["Cingulum"],
}
# A structure is where this share of the atlas's people have it. At half, the thin ones fall into pieces.
_USUAL_PERCENT = 50
_LEAST_PERCENT = {
    AtlasStructure.MOTOR_CORTEX: 40,
    AtlasStructure.OPTIC_RADIATION: 40,
    AtlasStructure.WERNICKE_AREA: 35,
    AtlasStructure.SUPERIOR_LONGITUDINAL_FASCICULUS: 20,
    AtlasStructure.INFERIOR_FRONTO_OCCIPITAL_FASCICULUS: 20,
    AtlasStructure.UNCINATE_FASCICULUS: 20,
    AtlasStructure.CINGULUM: 30,
}
_LEAST_PARCEL_PERCENT = 25
# The insula and the nuclei take the capsules beside them, and leave the rest of the white matter to the lobes.
_BURIED = (
    Parcel.INSULA,
    Parcel.THALAMUS,
    Parcel.CAUDATE_NUCLEUS,
    Parcel.LENTIFORM_NUCLEUS,
    Parcel.SUBTHALAMIC_REGION,
)
_BURIED_REACH_MM = 5.0
_CALLOSUM_HALF_WIDTH_MM = 10
_FLUID_BELOW = 0.68


@dataclass(frozen=True, eq=False)
class Atlas:
    """Arrays on the template's grid: a `Parcel` for every voxel, a bit for each `AtlasStructure`, and two masks.

    `cisterns` is the fluid outside the ventricles.
    """

    parcels: np.ndarray
    structures: np.ndarray
    ventricles: np.ndarray
    cisterns: np.ndarray


@cache
def load_atlas() -> Atlas:
    """Read and merge the atlases, once in a process."""
    parcel_maps, other_maps = _summed("harvard_oxford", _HARVARD_OXFORD, [_LATERAL_VENTRICLE, _WERNICKE])
    lateral_ventricles, wernicke = other_maps
    structure_maps, (callosum,) = _summed("juelich", _JUELICH, [_CALLOSUM])
    structure_maps[AtlasStructure.WERNICKE_AREA] = wernicke
    # Jülich's area 4 lies deep in the central sulcus and fades out above the face area. Surgeons spare the whole gyrus.
    motor = structure_maps[AtlasStructure.MOTOR_CORTEX]
    np.maximum(motor, parcel_maps[Parcel.PRECENTRAL_GYRUS], out=motor)
    labelled = LabelAtlas("neuromorphometrics")

    structures = np.zeros(TEMPLATE_GRID.shape, np.uint16)
    for structure, percent in structure_maps.items():
        structures[percent >= _LEAST_PERCENT.get(structure, _USUAL_PERCENT)] |= structure.bit

    parcels = _filled(_grey_matter_parcels(parcel_maps, labelled))
    from_midline_mm = np.abs(TEMPLATE_GRID.origin[0] + TEMPLATE_GRID.spacing[0] * np.arange(TEMPLATE_GRID.size[0]))
    parcels[(callosum >= _USUAL_PERCENT) & (from_midline_mm <= _CALLOSUM_HALF_WIDTH_MM)] = Parcel.CORPUS_CALLOSUM

    other_ventricles = labelled.mask("3rd_Ventricle", "4th_Ventricle", "Inf_Lat_Vent")
    ventricles = (lateral_ventricles >= _USUAL_PERCENT) | other_ventricles
    is_dark = sitk.GetArrayFromImage(template()) < _FLUID_BELOW
    return Atlas(parcels, structures, ventricles, is_dark & ~ndimage.binary_dilation(ventricles, iterations=2))


def _summed[Name](
    atlas: str, named: Mapping[Name, list[str]], others: Iterable[list[str]]
) -> tuple[dict[Name, np.ndarray], list[np.ndarray]]:
    """For each list of words, the sum of the maps whose names hold one of them. The file is read once."""
    groups = [*named.values(), *others]
    sums = [np.zeros(TEMPLATE_GRID.shape, np.uint8) for _ in groups]
    for name, percent in probability_maps(atlas):
        for words, total in zip(groups, sums, strict=True):
            if any(word in name for word in words):
                total += percent
    return dict(zip(named, sums, strict=False)), sums[len(named) :]


def _grey_matter_parcels(maps: Mapping[Parcel, np.ndarray], labelled: LabelAtlas) -> np.ndarray:
    parcels = np.zeros(TEMPLATE_GRID.shape, np.uint8)
    highest = np.full(TEMPLATE_GRID.shape, _LEAST_PARCEL_PERCENT, np.uint8)
    for parcel, percent in maps.items():
        parcels[percent > highest] = parcel
        np.maximum(highest, percent, out=highest)
    for parcel, words in _NEUROMORPHOMETRICS.items():
        parcels[labelled.mask(*words) & (highest < _USUAL_PERCENT)] = parcel

    is_lateral_occipital = parcels == Parcel.LATERAL_OCCIPITAL_CORTEX.value
    parcels[is_lateral_occipital & ~labelled.mask("occipital", "temporal")] = 0
    for parcel, words in _PARIETAL_IN_NEUROMORPHOMETRICS.items():
        parcels[is_lateral_occipital & labelled.mask(*words)] = parcel
    return parcels


def _filled(grey: np.ndarray) -> np.ndarray:
    """Every voxel takes the nearest parcel."""
    is_buried = np.isin(grey, _BURIED, kind="table")
    spacing = TEMPLATE_GRID.spacing[::-1]
    to_surface, nearest = ndimage.distance_transform_edt((grey == 0) | is_buried, spacing, return_indices=True)
    parcels = grey[*nearest]

    box = ndimage.find_objects(is_buried.view(np.uint8))[0]
    box = tuple(slice(side.start - 3, side.stop + 3) for side in box)
    to_buried, nearest = ndimage.distance_transform_edt(~is_buried[box], spacing, return_indices=True)
    takes_buried = (to_buried <= _BURIED_REACH_MM) & (to_buried < to_surface[box])
    parcels[box][takes_buried] = grey[box][*nearest][takes_buried]
    return parcels
