"""A patient's anatomy, ready for questions. Making one is heavy; asking needs only numpy, scipy and SimpleITK."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.midline import Midline
from bratskit.anatomy.distances import MaskObstacle
from bratskit.anatomy.names import AtlasStructure
from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid

# The distance from ANTs' fit within 10 mm of the tumor, from Testing/benchmarks/anatomy.py.
ATLAS_ERROR = (
    "Near a tumor the atlas is typically about 4 mm off, and 9 mm or more in one place in twenty; "
    "tracts may have moved farther."
)
ATLAS_NOTE = (
    "Lobes, gyri, functional areas and tracts come from atlases of healthy people, not from this patient. "
    f"{ATLAS_ERROR} Language areas are shown on the left."
)
# The middle of the template's brain, in LPS.
_TEMPLATE_CENTRE = np.array([0.0, 22.0, 10.0])


class Tissue(IntFlag):
    """The bits of a map of the patient's own tissues.

    `CORTEX` is the brain without the fluid in its sulci. The last two are only for showing: `GYRI` is the cortex with
    its sulci opened wider, and `DURA` is the part of `VESSELS` that is probably the falx and the tentorium.
    """

    BRAIN = 1
    CORTEX = 2
    VENTRICLES = 4
    VESSELS = 8
    GYRI = 16
    DURA = 32


@dataclass(frozen=True)
class FittedAtlas:
    """The atlas in the patient's space.

    Attributes:
        parcels: A `Parcel` for each 2 mm voxel.
        structures: The bits of the `AtlasStructure`s at each 2 mm voxel.
        template_points: For each 4 mm voxel, its place in MNI152 space (LPS, mm).
        correlation: How well the template matches the brain below its surface, from 0 to 1.
        midline_shift_mm: How far the septum and the third ventricle lie to the left of the falx's plane.
    """

    parcels: sitk.Image
    structures: sitk.Image
    template_points: sitk.Image
    correlation: float
    midline_shift_mm: float

    def mask(self, structure: AtlasStructure) -> sitk.Image:
        """One structure, on both sides."""
        return (self.structures & structure.bit) != 0

    def holds(self, structure: AtlasStructure, points: np.ndarray) -> np.ndarray:
        """Whether each point (n, 3) lies in the structure."""
        bits = Grid.of(self.structures).values_at(sitk.GetArrayViewFromImage(self.structures), points)
        return bits & structure.bit > 0

    def parcels_at(self, points: np.ndarray) -> np.ndarray:
        """The values of the parcels at points (n, 3). Outside the brain, they are the nearest ones."""
        grid = Grid.of(self.parcels)
        indices = np.rint(grid.indices(points)).astype(int).clip(0, np.array(grid.size) - 1)
        return sitk.GetArrayViewFromImage(self.parcels)[*indices.T[::-1]]


@dataclass(frozen=True)
class BrainMap:
    """The patient's tissues and, unless the registration failed, the atlas.

    Attributes:
        tissues: The bits of `Tissue` at each 1 mm voxel.
        has_t1ce: Without one, vessels were not looked for. Ventricles need the atlas.
        midline: The plane of the falx.
        atlas: None if the registration failed.
        fault: Why it failed, as the end of a sentence.
        voxel_mm: The longest side of the voxels that the tissues were found in.
        scalp: Everything inside the skin. Only Slicer adds it, from the scan itself: a result holds no face.
    """

    tissues: sitk.Image
    has_t1ce: bool
    midline: Midline
    atlas: FittedAtlas | None
    fault: str | None
    voxel_mm: float
    scalp: sitk.Image | None = None

    def required_atlas(self) -> FittedAtlas:
        """The atlas, or an error that says why there is none."""
        if not self.atlas:
            raise BratsError(f"The atlas could not be fitted to this brain, so there is no location: {self.fault}.")
        return self.atlas

    def mask(self, tissue: Tissue) -> sitk.Image:
        """One tissue."""
        return (self.tissues & tissue.value) != 0

    def volume_ml(self, tissue: Tissue) -> float:
        """How much there is of one tissue."""
        count = np.count_nonzero(sitk.GetArrayViewFromImage(self.tissues) & tissue.value)
        return float(count * Grid.of(self.tissues).voxel_ml)

    def holds(self, tissue: Tissue, points: np.ndarray) -> np.ndarray:
        """Whether each point (n, 3) lies in the tissue."""
        return Grid.of(self.tissues).values_at(sitk.GetArrayViewFromImage(self.tissues), points) & tissue.value > 0

    @cached_property
    def outside(self) -> MaskObstacle:
        """What lies around the brain. The distance to it is the depth below the brain's outer surface."""
        return MaskObstacle(self.mask(Tissue.BRAIN), inverted=True)

    @cached_property
    def brain_obstacle(self) -> MaskObstacle:
        """The brain. The distance to it is the height above its outer surface."""
        return MaskObstacle(self.mask(Tissue.BRAIN))

    @cached_property
    def tissue_obstacles(self) -> dict[Tissue, MaskObstacle]:
        """The ventricles and the vessels, where any were found."""
        return _obstacles({tissue: self.mask(tissue) for tissue in (Tissue.VENTRICLES, Tissue.VESSELS)})

    @cached_property
    def structure_obstacles(self) -> dict[AtlasStructure, MaskObstacle]:
        """The atlas's structures; none if the registration failed."""
        return _obstacles({structure: self.atlas.mask(structure) for structure in AtlasStructure} if self.atlas else {})

    def in_template(self, points: np.ndarray) -> np.ndarray:
        """Points (n, 3) in MNI152 space (LPS). The first coordinate is the distance to the left of the midline.

        With the atlas, that midline bends with the brain. Without it, the head is taken to lie straight.
        """
        if not self.atlas:
            rough = points - self.midline.point + _TEMPLATE_CENTRE
            rough[:, 0] = self.midline.offsets_mm(points)
            return rough
        field = self.atlas.template_points
        indices = Grid.of(field).indices(points).T[::-1]
        components = np.moveaxis(sitk.GetArrayViewFromImage(field), -1, 0)
        return np.column_stack([ndimage.map_coordinates(c, indices, order=1, mode="nearest") for c in components])


def _obstacles[Key](masks: Mapping[Key, sitk.Image]) -> dict[Key, MaskObstacle]:
    return {key: MaskObstacle(mask) for key, mask in masks.items() if sitk.GetArrayViewFromImage(mask).any()}
