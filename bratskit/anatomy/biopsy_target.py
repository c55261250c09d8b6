"""Where to take a biopsy: deep in the tissue that is most likely to give the diagnosis."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.anatomy.brain_map import BrainMap
from bratskit.anatomy.distances import Obstacle
from bratskit.anatomy.names import CRITICAL_STRUCTURES
from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on

_LEAST_TISSUE_ML = 0.1
# Only the thickest parts compete; among them, the safer and the shallower wins.
_LEAST_SHARE_OF_DEPTH = 0.75
_MOST_CANDIDATES = 600
_ENOUGH_CLEARANCE_MM = 6
# The window's near end then stays well below the vessels of the pia.
_ENOUGH_DEPTH_MM = 12
_WORTH_OF_CLEARANCE = 0.5
_COST_OF_DEPTH = 0.03


@dataclass(frozen=True, eq=False)
class Target:
    """A point (LPS) that lies `inset_mm` within `region`: the enhancing tumor, if there is any."""

    point: np.ndarray
    region: Region
    inset_mm: float

    @property
    def tissue_name(self) -> str:
        """As it stands within a sentence."""
        return {Region.ENHANCING: "enhancing tumor", Region.CORE: "tumor core", Region.WHOLE: "tumor"}[self.region]


def choose_target(brain_map: BrainMap, labels: sitk.Image, avoid: Mapping[str, Obstacle]) -> Target:
    """A point deep in the enhancing tumor or, failing that, in the core or the whole tumor."""
    box = boxes.bounding_box(sitk.GetArrayViewFromImage(labels)) or boxes.whole((1, 1, 1))
    grid = Grid.of(labels).cropped(box).with_margin(2).with_spacing(1.0)
    voxels = sitk.GetArrayFromImage(labels_on(labels, grid))
    region = next((r for r in Region if np.count_nonzero(r.mask(voxels)) * grid.voxel_ml >= _LEAST_TISSUE_ML), None)
    if not region:
        raise BratsError(f"The mask holds under {_LEAST_TISSUE_ML} mL of tumor, too little to aim a biopsy at.")

    tissue = region.mask(voxels)
    box = boxes.grow(boxes.bounding_box(tissue) or boxes.whole(grid.shape), 1, grid.shape)
    inset_mm = ndimage.distance_transform_edt(tissue[box]) - 0.5
    indices = np.argwhere(inset_mm >= _LEAST_SHARE_OF_DEPTH * inset_mm.max())
    indices = indices[:: 1 + len(indices) // _MOST_CANDIDATES]
    points = grid.cropped(box).points(indices[:, ::-1])

    depth_mm = brain_map.outside(points)
    scores = inset_mm[*indices.T] - _COST_OF_DEPTH * depth_mm
    scores += _WORTH_OF_CLEARANCE * depth_mm.clip(max=_ENOUGH_DEPTH_MM)
    critical = [obstacle for key, obstacle in brain_map.structure_obstacles.items() if key in CRITICAL_STRUCTURES]
    for obstacle in [*brain_map.tissue_obstacles.values(), *critical]:
        scores += _WORTH_OF_CLEARANCE * obstacle.roughly(points, _ENOUGH_CLEARANCE_MM)
    for own in avoid.values():
        scores += _WORTH_OF_CLEARANCE * own(points).clip(max=_ENOUGH_CLEARANCE_MM)
    best = scores.argmax()
    return Target(points[best], region, float(inset_mm[*indices[best]]))
