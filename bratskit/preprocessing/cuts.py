"""Whether a tumor goes on where a sequence does not show it."""

import cc3d
import numpy as np

from bratskit.preprocessing.prepared import PreparedStudy
from bratskit.preprocessing.registration import as_pose
from bratskit.preprocessing.sampling import depth_inside_mm
from bratskit.spatial import boxes
from bratskit.study.sequences import Sequence

# A tumor that comes this near to the edge of a view has not been seen to end.
_EDGE_MM = 1.5
_SMALLEST_PART_ML = 0.02
# A smaller gap is the rim that two brain masks differ by, and no cut.
_CUT_SHARE = 0.95
# The networks leave specks where the brain ends. One that is under both of these limits is no sign of a cut.
_SPECK_ML = 0.25
_SPECK_SHARE = 0.01


def sequences_that_cut(tumor: np.ndarray, prepared: PreparedStudy) -> tuple[Sequence, ...]:
    """The sequences whose field of view the tumor, a mask on the prepared grid, reaches the edge of or leaves."""
    box = boxes.bounding_box(tumor)
    if not box:
        return ()
    speck_voxels = min(_SPECK_ML / prepared.grid.voxel_ml, _SPECK_SHARE * np.count_nonzero(tumor[box]))
    solid = cc3d.dust(tumor[box].astype(np.uint8), int(speck_voxels)) > 0
    points = prepared.grid.cropped(box).points(np.argwhere(solid)[:, ::-1])

    def unseen_ml(sequence: Sequence) -> float:
        view = prepared.views[sequence].moved(np.linalg.inv(as_pose(prepared.transforms[sequence])))
        if (depth_inside_mm(view, prepared.grid.cropped(box).corners()) > _EDGE_MM).all():
            unseen = np.zeros(len(points), bool)
        else:
            unseen = depth_inside_mm(view, points) < _EDGE_MM
        if prepared.covered_share(sequence) < _CUT_SHARE:
            unseen |= ~prepared.covered(sequence)[box][solid]
        return np.count_nonzero(unseen) * prepared.grid.voxel_ml

    return tuple(sequence for sequence in prepared.views if unseen_ml(sequence) >= _SMALLEST_PART_ML)
