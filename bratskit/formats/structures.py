"""What an export carries: named, coded masks, which may overlap and may each lie on a grid of its own."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import Code
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on

# Steps of 0.1 mm on the longest trajectory.
_AXIS_SAMPLES = 5000


class RoiType(StrEnum):
    """How a planning system treats a structure: DICOM's RT ROI Interpreted Type."""

    GROSS_TUMOR = "GTV"
    CLINICAL_TARGET = "CTV"
    CAVITY = "CAVITY"
    ORGAN = "ORGAN"
    AVOIDANCE = "AVOIDANCE"
    MARKER = "MARKER"


class Authorship(StrEnum):
    """Who made a structure, in DICOM's terms."""

    MODEL = "AUTOMATIC"
    MODEL_AND_READER = "SEMIAUTOMATIC"
    READER = "MANUAL"


@dataclass(frozen=True, eq=False)
class ExportStructure:
    """One structure of an export.

    `key` is safe as a file's name, while `name` may be any text. `mask` is non-zero inside, and is not empty.
    A thin structure has the two ends (2, 3) of its `axis`, all of which is kept, so that thick slices cannot break it
    apart. `is_dashed` sets an outline apart where there are no colours.
    """

    key: str
    name: str
    colour: tuple[int, int, int]
    category: Code
    code: Code
    roi_type: RoiType
    authorship: Authorship
    mask: sitk.Image
    axis: np.ndarray | None = None
    is_dashed: bool = False

    def border_points(self) -> np.ndarray:
        """The centres (n, 3) of the first and last voxel of each row, in LPS. They span what the mask spans."""
        inside = sitk.GetArrayViewFromImage(self.mask) != 0
        z, y = np.nonzero(inside.any(2))
        rows = inside[z, y]
        first = rows.argmax(1)
        last = rows.shape[1] - 1 - rows[:, ::-1].argmax(1)
        indices = np.vstack([np.column_stack([x, y, z]) for x in (first, last)])
        return Grid.of(self.mask).points(indices)

    def voxels_on(self, grid: Grid) -> np.ndarray:
        """The mask as booleans (z, y, x) on a grid that covers it. However small it is, it keeps a voxel."""
        own_grid = Grid.of(self.mask)
        inside = sitk.GetArrayViewFromImage(self.mask) != 0
        box = boxes.bounding_box(inside)
        assert box, "a structure is not empty"
        # A voxel reaches beyond its centre, and on a finer grid that is several voxels.
        target = grid.box_around(own_grid.cropped(box).with_margin(1e-3).corners())
        voxels = np.zeros(grid.shape, bool)
        voxels[target] = sitk.GetArrayFromImage(labels_on(own_grid.image(inside), grid.cropped(target)))
        if self.axis is not None:
            _mark(voxels, grid, np.linspace(self.axis[0], self.axis[1], _AXIS_SAMPLES))
        if not voxels.any():
            _mark(voxels, grid, own_grid.points(np.argwhere(inside)[:, ::-1]))
        return voxels


def _mark(voxels: np.ndarray, grid: Grid, points: np.ndarray) -> None:
    x, y, z = np.rint(grid.indices(points)).astype(int).clip(0, np.array(grid.size) - 1).T
    voxels[z, y, x] = True
