"""What grew and what shrank between two exams."""

from collections.abc import Collection
from enum import IntEnum

import numpy as np
import SimpleITK as sitk

from bratskit.base.choices import Basis
from bratskit.segmentation.labels import Region
from bratskit.spatial.geometry import Grid, resample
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


def mapped_region(visit: Visit) -> Region:
    """The whole tumor where FLAIR is assessed, and otherwise the core, so that new necrosis is not shrinkage."""
    return Region.WHOLE if Basis.FLAIR in visit.basis.kinds else Region.CORE


def shared_sequence(shared: Collection[Sequence], basis: Basis) -> Sequence | None:
    """The one that shows the disease best, of those that two exams share."""
    on_flair = (Sequence.FLAIR, Sequence.T2, Sequence.T1CE)
    wanted = on_flair if basis is Basis.FLAIR else (Sequence.T1CE, *on_flair)
    return next((sequence for sequence in wanted if sequence in shared), None)


def change_map(earlier: Visit, later: Visit) -> sitk.Image:
    """On the part of the later exam's grid that holds either tumor."""
    region = mapped_region(later)
    first = earlier.sighting.survey
    second = later.sighting.survey
    first_grid = first.grid.moved(earlier.sighting.matrix_to(later.sighting))
    whole = Grid.of(later.exam.labels)
    corners = [grid.with_margin(1).corners() for grid in (first_grid, second.grid)]
    grid = whole.cropped(whole.box_around(np.concatenate(corners)))

    def on_grid(labels: np.ndarray, own: Grid) -> np.ndarray:
        image = own.image(region.mask(labels))
        return sitk.GetArrayFromImage(resample(image, grid, pixel_type=sitk.sitkFloat32)) > 0.5

    before = on_grid(first.labels, first_grid)
    after = on_grid(second.labels, second.grid)
    changes = np.select([before & after, after, before], [Difference.STAYED, Difference.GREW, Difference.SHRANK])
    return grid.image(changes.astype(np.uint8))


def places_to_show(earlier: Visit, later: Visit) -> list[np.ndarray]:
    """Points in the later exam: its first lesion or else the earlier one's, and the largest of those that are new."""
    new = sorted(later.new_lesions, key=lambda found: -found.lesion.volume_ml)[:_NEW_LESIONS_SHOWN]
    old = [found for found in later.lesions if not found.is_new and found.lesion.basis in later.basis.kinds][:1]
    places = [found.lesion.long.mean(0) for found in (*old, *new)]
    if not old and earlier.lesions:
        matrix = earlier.sighting.matrix_to(later.sighting)
        places.insert(0, moved_points(earlier.lesions[0].lesion.long.mean(0), matrix))
    return places or [Grid.of(later.exam.anatomy).corners().mean(0)]
