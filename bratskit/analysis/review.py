"""Where a mask is most likely wrong, and what to change there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.corrections import Edit, probabilities_on
from bratskit.analysis.lesions import TOUCHING
from bratskit.segmentation.labels import LABEL_OF_CLASS, Label, likeliest_labels
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, flip_ras_lps, labels_on

RADIUS_MM = 10
_DOUBTFUL_PLACES = 10
_MAX_DROPPED = 30
# The network is surer than it should be, so doubt counts for more than its face value.
_DOUBT_POWER = 0.8
_LEAST_DOUBT = 0.1
_PROPOSAL_CHANCE = 0.2
_LEAST_PROPOSED_VOXELS = 5


def _name(value: int) -> str:
    return Label(value).display_name.lower() if value else "no tumor"


def _ball_sums(cells: np.ndarray) -> np.ndarray:
    """For each 2 mm cell, the sum over a place's ball around it."""
    reach = RADIUS_MM // 2
    ball = np.linalg.norm(np.indices([2 * reach + 1] * 3) - reach, axis=0) <= reach
    images = (sitk.GetImageFromArray(array.astype(np.float32)) for array in (cells, ball))
    return sitk.GetArrayFromImage(sitk.FFTConvolution(*images, False, sitk.FFTConvolutionImageFilter.ZERO_PAD))


@dataclass(frozen=True)
class Place:
    """A ball to look at, and a proposal: `after` in place of `before`, two small label images around it."""

    centre: np.ndarray
    doubt_ml: float
    before: sitk.Image
    after: sitk.Image
    proposal: str
    was_dropped: bool = False

    def edit(self, mask: sitk.Image) -> Edit:
        """The proposal, in the voxels that have not been changed since it was made."""
        box = Grid.of(mask).box_around(Grid.of(self.after).corners())
        before, after = (
            sitk.GetArrayFromImage(labels_on(image, Grid.of(mask).cropped(box))) for image in (self.before, self.after)
        )
        part = sitk.GetArrayViewFromImage(mask)[box]
        return Edit(box, np.where((before != after) & (part == before), after, part))

    def as_json(self) -> dict[str, Any]:
        centre = flip_ras_lps(self.centre).round(1).tolist()
        return {
            "centre_ras_mm": centre,
            "radius_mm": RADIUS_MM,
            "doubt_ml": round(self.doubt_ml, 3),
            "proposal": self.proposal,
            "dropped_lesion": self.was_dropped,
        }


class Review:
    """With the other network's probabilities as a second opinion, their disagreement counts as doubt too."""

    def __init__(
        self, mask: sitk.Image, original: sitk.Image, probabilities: sitk.Image, second: sitk.Image | None = None
    ) -> None:
        self.grid = Grid.of(probabilities).with_margin(RADIUS_MM)
        parts = probabilities_on(probabilities, self.grid)
        self._model = likeliest_labels(parts)
        if second:
            parts = (parts + probabilities_on(second, self.grid)) / 2
        self._labels, unedited = (sitk.GetArrayFromImage(labels_on(image, self.grid)) for image in (mask, original))
        self._values = LABEL_OF_CLASS
        if Label.UNSPECIFIED.value in sitk.GetArrayViewFromImage(original):
            self._values, parts = np.array([0, Label.UNSPECIFIED], np.uint8), parts.sum(0, keepdims=True)
            self._model[self._model > 0] = Label.UNSPECIFIED
        self._chances = np.concatenate([(1 - parts.sum(0, keepdims=True)).clip(0), parts])
        # What the user has drawn is settled.
        self._open = (self._labels == unedited) & (self._labels != Label.CAVITY)
        own = sum(chance * (self._labels == value) for chance, value in zip(self._chances, self._values, strict=True))
        self._doubt = ((1 - own) * self._open).astype(np.float32)

    def uncertainty(self) -> sitk.Image:
        """The chance, 0 to 1, that each voxel's label is wrong."""
        return self.grid.image(self._doubt)

    def places(self) -> list[Place]:
        """Likeliest errors first, then the lesions that post-processing dropped."""
        dropped = self._dropped_lesions()
        return [*self._doubtful_places(), *dropped]

    def _doubtful_places(self) -> list[Place]:
        weights = self._doubt.clip(0, 0.5) ** _DOUBT_POWER
        coarse = sitk.BinShrink(self.grid.image(weights), [2] * 3)
        grid, cells = Grid.of(coarse), sitk.GetArrayFromImage(coarse)
        sums, places = _ball_sums(cells), []
        for _ in range(_DOUBTFUL_PLACES):
            if sums.max() < _LEAST_DOUBT:
                break
            peak = np.unravel_index(sums.argmax(), sums.shape)
            centre = grid.points(np.array(peak[::-1]))
            # What one place covers counts for no other.
            box = boxes.grow(tuple(slice(i, i + 1) for i in peak), RADIUS_MM, sums.shape)
            covered = cells[box] * (grid.cropped(box).distances_mm(centre) <= RADIUS_MM + 1e-3)
            cells[box] -= covered
            sums[box] -= _ball_sums(covered)
            if place := self._place_at(centre):
                places.append(place)
        return places

    def _place_at(self, centre: np.ndarray) -> Place | None:
        """Its proposal is the one change of label that the model finds likeliest there."""
        box = self.grid.box_around(
            centre + np.array([[-1, -1, -1], [1, 1, 1]]) * RADIUS_MM * 1.8 @ self.grid.direction.T
        )
        grid = self.grid.cropped(box)
        ball, before = (grid.distances_mm(centre) <= RADIUS_MM) & self._open[box], self._labels[box]
        changes = {
            (old, new): ball & (before == old) & (chance > _PROPOSAL_CHANCE)
            for old in self._values.tolist()
            for new, chance in zip(self._values.tolist(), self._chances[:, *box], strict=True)
            if new != old
        }
        (old, new), changed = max(changes.items(), key=lambda item: item[1].sum())
        if changed.sum() < _LEAST_PROPOSED_VOXELS:
            return None
        proposal = f"{changed.sum() * grid.voxel_ml:.2f} mL of {_name(old)} to {_name(new)}"
        after = np.where(changed, np.uint8(new), before)
        return Place(
            centre, float(self._doubt[box][ball].sum() * grid.voxel_ml), grid.image(before), grid.image(after), proposal
        )

    def _dropped_lesions(self) -> list[Place]:
        components, count = ndimage.label(self._model, TOUCHING)
        touched = np.bincount(components[(self._labels > 0) | ~self._open], minlength=count + 1)
        found = []
        for number, tight in enumerate(ndimage.find_objects(components), 1):
            if not touched[number]:
                box = boxes.grow(tight, 1, self.grid.shape)
                grid, own = self.grid.cropped(box), components[box] == number
                after, volume = np.where(own, self._model[box], self._labels[box]), own.sum() * grid.voxel_ml
                enhances = Label.ENHANCING.value in after[own]
                proposal = f"add a dropped {'enhancing ' * enhances}lesion of {volume:.3f} mL"
                centre = grid.points(np.argwhere(own).mean(0)[::-1])
                found.append(
                    (
                        enhances,
                        Place(centre, float(volume), grid.image(self._labels[box]), grid.image(after), proposal, True),
                    )
                )
        found.sort(key=lambda pair: (not pair[0], -pair[1].doubt_ml))
        return [place for rank, (enhances, place) in enumerate(found) if enhances or rank < _MAX_DROPPED]
