"""What grew and what shrank between two exams."""

from collections.abc import Collection
from enum import IntEnum

import numpy as np
import SimpleITK as sitk

from bratskit.base.choices import Basis
from bratskit.segmentation.labels import Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, moved_image, resample
from bratskit.spatial.points import moved_points
from bratskit.study.sequences import Sequence
from bratskit.timeline.visits import Visit

_NEW_LESIONS_SHOWN = 2


class Difference(IntEnum):
    """The values of a change map."""

    GREW = 1
    SHRANK = 2
    STAYED = 3


# Orange and blue, which readers with any common colour blindness tell apart.
COLOURS = {Difference.GREW: (255, 120, 0), Difference.SHRANK: (60, 150, 255), Difference.STAYED: (190, 190, 190)}


def mapped_region(basis: Basis) -> Region:
    """The whole tumor where FLAIR is assessed, and otherwise the core, so that new necrosis is not shrinkage."""
    return Region.WHOLE if Basis.FLAIR in basis.kinds else Region.CORE


def shared_sequence(shared: Collection[Sequence], basis: Basis) -> Sequence | None:
    """The one that shows the disease best, of those that two exams share."""
    on_flair = (Sequence.FLAIR, Sequence.T2, Sequence.T1CE)
    wanted = on_flair if basis is Basis.FLAIR else (Sequence.T1CE, *on_flair)
    return next((sequence for sequence in wanted if sequence in shared), None)


def change_between(earlier: Visit, later: Visit) -> sitk.Image:
    aligned = moved_image(earlier.exam.labels, earlier.sighting.matrix_to(later.sighting))
    return change_map(aligned, later.exam.labels, mapped_region(later.basis))


def change_map(earlier: sitk.Image, later: sitk.Image, region: Region) -> sitk.Image:
    """Of two aligned masks, on the part of the later one's grid that holds either tumor."""
    first, second = (_cropped(mask, region) for mask in (earlier, later))
    whole = Grid.of(later)
    corners = [Grid.of(part).with_margin(1).corners() for part in (first, second)]
    grid = whole.cropped(whole.box_around(np.concatenate(corners)))

    def on_grid(part: sitk.Image) -> np.ndarray:
        return sitk.GetArrayFromImage(resample(part, grid, pixel_type=sitk.sitkFloat32)) > 0.5

    before = on_grid(first)
    after = on_grid(second)
    changes = np.select([before & after, after, before], [Difference.STAYED, Difference.GREW, Difference.SHRANK])
    return grid.image(changes.astype(np.uint8))


def _cropped(mask: sitk.Image, region: Region) -> sitk.Image:
    """The region, within the box of all labels. An empty mask keeps a voxel of its middle."""
    voxels = sitk.GetArrayViewFromImage(mask)
    box = boxes.bounding_box(voxels) or tuple(slice(n // 2, n // 2 + 1) for n in voxels.shape)
    return Grid.of(mask).cropped(box).image(region.mask(voxels[box]))


def places_to_show(earlier: Visit, later: Visit) -> list[np.ndarray]:
    """Points in the later exam: its first lesion or else the earlier one's, and the largest of those that are new."""
    new = sorted(later.new_lesions, key=lambda found: -found.lesion.volume_ml)[:_NEW_LESIONS_SHOWN]
    old = [found for found in later.lesions if not found.is_new and found.lesion.basis in later.basis.kinds][:1]
    places = [found.lesion.long.mean(0) for found in (*old, *new)]
    if not old and earlier.lesions:
        matrix = earlier.sighting.matrix_to(later.sighting)
        places.insert(0, moved_points(earlier.lesions[0].lesion.long.mean(0), matrix))
    return places or [Grid.of(later.exam.anatomy).corners().mean(0)]
