"""A study's row of features."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit import __version__
from bratskit.base.errors import BratsError
from bratskit.radiomics.reference import PyradiomicsExtractor
from bratskit.radiomics.region import Binning, RegionFeatures
from bratskit.radiomics.settings import REGIONS, FeatureSettings
from bratskit.segmentation.labels import MEMBERS, mask_of, require_parts
from bratskit.segmentation.volumes import Volumes
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.study.sequences import Sequence

_NORMALISED_SD = 100
_FEW_LEVELS = 0.45
_MOSTLY_ON_THE_BRAIN = 0.5


def labels_on_images(mask: sitk.Image, images: Mapping[Sequence, sitk.Image]) -> tuple[np.ndarray, Grid]:
    """The mask, from any grid, on that of the aligned images."""
    image = next(iter(images.values()))
    grid = Grid.of(image)
    labels = sitk.GetArrayFromImage(labels_on(mask, grid))
    on_brain_ml = np.count_nonzero(sitk.GetArrayViewFromImage(image)[labels > 0]) * grid.voxel_ml
    total_ml = np.count_nonzero(sitk.GetArrayViewFromImage(mask)) * Grid.of(mask).voxel_ml
    if total_ml > 0.1 and on_brain_ml < _MOSTLY_ON_THE_BRAIN * total_ml:
        raise BratsError("Most of the segmentation lies outside the brain. Check that it belongs to this study's T1ce.")
    return labels, grid


def region_mask(labels: np.ndarray, region: str) -> np.ndarray:
    if region != "wt":
        require_parts(labels, f"The region '{region}'")
    return mask_of(labels, MEMBERS[REGIONS[region]])


def voxels_of(images: Mapping[Sequence, sitk.Image], sequence: Sequence) -> np.ndarray:
    if sequence not in images:
        raise BratsError(f"These features need a {Sequence(sequence).display_name}, and the study has none.")
    return sitk.GetArrayViewFromImage(images[sequence])


def default_settings(images: Mapping[Sequence, sitk.Image], volumes: Volumes) -> FeatureSettings:
    """As much of the usual table as a study with missing sequences can fill."""
    usual = FeatureSettings()
    sequences = tuple(sequence for sequence in usual.sequences if sequence in images)
    regions = tuple(region for region in usual.regions if volumes[REGIONS[region]] is not None)
    return FeatureSettings(sequences, regions)


def study_features(
    images: Mapping[Sequence, sitk.Image], mask: sitk.Image, settings: FeatureSettings | None = None
) -> dict[str, float]:
    """Radiomic features by `<sequence>_<region>_<pyradiomics name>`. `Exam.features` is the shorter way.

    Args:
        images: Aligned sequences that are zero outside the brain.
        mask: Labels, on any grid.
        settings: By default, FLAIR and T1ce in whole tumor, core and enhancing tumor.

    Example:
        >>> len(bratskit.study_features(exam.sequences, exam.labels))
        432
    """
    settings = settings or FeatureSettings()
    labels, grid = labels_on_images(mask, images)
    voxels = {sequence: voxels_of(images, sequence) for sequence in settings.sequences}
    if settings.normalize:
        voxels = {sequence: _normalised(array) for sequence, array in voxels.items()}
    binning = Binning(settings.bin_width, settings.bin_count)
    extractor = PyradiomicsExtractor(settings.params) if settings.params else None

    def of_region(region: str) -> dict[Sequence, dict[str, float]]:
        inside = region_mask(labels, region)
        if extractor:
            return {sequence: extractor(grid.image(array), grid.image(inside)) for sequence, array in voxels.items()}
        features = RegionFeatures(inside, grid.spacing[::-1])
        return {sequence: features.of(array, binning) for sequence, array in voxels.items()}

    with ThreadPoolExecutor(1 if extractor else None) as pool:
        found = dict(zip(settings.regions, pool.map(of_region, settings.regions), strict=True))
    names = dict.fromkeys(
        name for by_sequence in found.values() for features in by_sequence.values() for name in features
    )
    return {
        f"{s}_{region}_{name}": found[region][s].get(name, np.nan) for s in voxels for region in found for name in names
    }


def _normalised(voxels: np.ndarray) -> np.ndarray:
    brain = voxels[voxels != 0].astype(np.float64)
    return (voxels - brain.mean()) * (_NORMALISED_SD / brain.std())


def settings_record(settings: FeatureSettings) -> dict[str, Any]:
    record = asdict(settings) | {"bratskit": __version__, "images": "aligned, 1 mm, zero outside the brain"}
    if settings.params:
        return record | {"params": settings.params.read_text("utf-8-sig"), "bin_width": None, "bin_count": None}
    return record | {"values_of": "pyradiomics 3.0.1", "distance": 1, "directions": "13, averaged"}


def feature_warnings(features: Mapping[str, float]) -> list[str]:
    warnings = []
    if empty := sum(np.isnan(value) for value in features.values()):
        warnings.append(f"{empty} features are empty, since a region is absent or too small.")
    if any(
        name.endswith("wt_original_firstorder_Uniformity") and value > _FEW_LEVELS for name, value in features.items()
    ):
        warnings.append("The intensities fall into very few bins, so texture says little. Normalise them.")
    return warnings
