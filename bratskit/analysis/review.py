"""Where a mask is most likely wrong in a way that changes the answer, and what to change there."""

from collections.abc import Iterable
from itertools import permutations

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.lesions import TOUCHING, Lesion
from bratskit.analysis.places import RADIUS_MM, Place, proposal_in_words
from bratskit.segmentation.labels import TUMOR_PARTS, Label, Region, likeliest_labels, mask_of
from bratskit.segmentation.naming import namings
from bratskit.segmentation.probabilities import probabilities_on
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on

_DOUBTFUL_PLACES = 10
_MAX_DROPPED = 30
# The network is surer than it should be, so doubt counts for more than its face value.
_DOUBT_POWER = 0.8
_LEAST_DOUBT = 0.01
_PROPOSAL_CHANCE = 0.2
_LEAST_PROPOSED_VOXELS = 5
# A wrong voxel matters by the share of each region that it adds or takes away. Response rests on the enhancing
# tumor, and most of all on its targets.
_IMPORTANCE = {Region.ENHANCING: 2.0, Region.CORE: 1.0, Region.WHOLE: 1.0}
_TARGET_IMPORTANCE = 1.5
_TARGET_REACH_MM = 3
# A region counts as at least this large, since a smaller one holds no measurable lesion.
_SMALLEST_REGION_VOXELS = 1000


class Review:
    """With the other network's probabilities as a second opinion, their disagreement counts as doubt too.

    `segments` are the labels that may be proposed, and `targets` the lesions whose diameters are summed.
    """

    def __init__(
        self,
        mask: sitk.Image,
        original: sitk.Image,
        probabilities: sitk.Image,
        second: sitk.Image | None = None,
        segments: tuple[Label, ...] = TUMOR_PARTS,
        targets: Iterable[Lesion] = (),
    ) -> None:
        self.grid = Grid.of(probabilities).with_margin(RADIUS_MM)
        self._targets = list(targets)
        self._names = {label.value: naming.name.lower() for label, naming in namings(mask).items()}
        self._labels = sitk.GetArrayFromImage(labels_on(mask, self.grid))
        # What the user has drawn is settled.
        is_unedited = self._labels == sitk.GetArrayFromImage(labels_on(original, self.grid))
        self._open = is_unedited & (self._labels != Label.CAVITY)

        parts = probabilities_on(probabilities, self.grid)
        self._model = likeliest_labels(parts)
        if second is not None:
            parts = (parts + probabilities_on(second, self.grid)) / 2
        if Label.UNSPECIFIED in segments:
            self._chances = {Label.UNSPECIFIED.value: parts.sum(0)}
            self._model[self._model > 0] = Label.UNSPECIFIED
        else:
            self._chances = {label.value: parts[TUMOR_PARTS.index(label)] for label in segments}
            self._model[~mask_of(self._model, segments)] = 0
        self._chances[0] = (1 - np.sum(list(self._chances.values()), axis=0)).clip(0)
        own_chance = np.select([self._labels == value for value in self._chances], list(self._chances.values()))
        self._doubt = np.where(self._open, 1 - own_chance, 0).astype(np.float32)
        self._voxel_weights = self._weights_of_regions()
        self._dropped = self._dropped_spots()

    def uncertainty(self) -> sitk.Image:
        """The chance, 0 to 1, that each voxel's label is wrong."""
        return self.grid.image(self._doubt)

    def places(self) -> list[Place]:
        """The errors that would matter most first, then the spots that post-processing dropped."""
        return [*self._doubtful_places(), *self._dropped_places()]

    def _weights_of_regions(self) -> dict[Region, float]:
        """What one voxel of each region counts for, where one of the whole tumor counts 1."""
        sizes = {r: max(_SMALLEST_REGION_VOXELS, int(np.count_nonzero(r.mask(self._labels)))) for r in Region}
        return {region: _IMPORTANCE[region] * sizes[Region.WHOLE] / sizes[region] for region in Region}

    def _weight_of(self, old: int, new: int) -> float:
        """What it counts for that one voxel changes its label."""
        changed = [region for region in Region if (old in region.value) != (new in region.value)]
        return sum(self._voxel_weights[region] for region in changed)

    def _stakes(self) -> np.ndarray:
        """How much the answer may be off by each voxel."""
        stakes = np.zeros(self.grid.shape, np.float32)
        for region, weight in self._voxel_weights.items():
            if members := [chance for value, chance in self._chances.items() if value in region.value]:
                doubt = np.abs(np.sum(members, axis=0) - region.mask(self._labels))
                in_doubt = doubt > 0
                stakes[in_doubt] += weight * doubt[in_doubt].clip(0, 0.5) ** _DOUBT_POWER
        for lesion in self._targets:
            stakes[self.grid.box_around(lesion.grid.with_margin(_TARGET_REACH_MM).corners())] *= _TARGET_IMPORTANCE
        # A dropped spot has a place of its own.
        stakes[~self._open | (self._dropped > 0)] = 0
        return stakes

    def _doubtful_places(self) -> list[Place]:
        coarse = sitk.BinShrink(self.grid.image(self._stakes()), [2] * 3)
        grid = Grid.of(coarse)
        cells = sitk.GetArrayFromImage(coarse)
        sums = _ball_sums(cells)
        places: list[Place] = []
        # Some balls hold too little doubt for a proposal, and give way to the next.
        for _ in range(2 * _DOUBTFUL_PLACES):
            if sums.max() < _LEAST_DOUBT or len(places) == _DOUBTFUL_PLACES:
                break
            peak = np.unravel_index(sums.argmax(), sums.shape)
            centre = grid.points(np.array(peak[::-1]))
            # What one place covers counts for no other.
            box = boxes.grow(tuple(slice(i, i + 1) for i in peak), RADIUS_MM, sums.shape)
            covered = np.where(grid.cropped(box).distances_mm(centre) <= RADIUS_MM + 1e-3, cells[box], 0)
            cells[box] -= covered
            sums[box] -= _ball_sums(covered)
            if place := self._place_at(centre):
                places.append(place)
        return places

    def _place_at(self, centre: np.ndarray) -> Place | None:
        """Its proposal is, of the changes of label that the model finds likely there, the one that matters most."""
        reach = np.array([[-1, -1, -1], [1, 1, 1]]) * RADIUS_MM * 1.8 @ self.grid.direction.T
        box = self.grid.box_around(centre + reach)
        grid = self.grid.cropped(box)
        ball = (grid.distances_mm(centre) <= RADIUS_MM) & self._open[box] & (self._dropped[box] == 0)
        before = self._labels[box]
        changes = {}
        for old, new in permutations(self._chances, 2):
            changed = ball & (before == old) & (self._chances[new][box] > _PROPOSAL_CHANCE)
            if np.count_nonzero(changed) >= _LEAST_PROPOSED_VOXELS:
                changes[old, new] = changed
        if not changes:
            return None
        old, new = max(changes, key=lambda pair: np.count_nonzero(changes[pair]) * self._weight_of(*pair))
        changed = changes[old, new]
        proposal = proposal_in_words(changed.sum() * grid.voxel_ml, self._names.get(old), self._names.get(new))
        after = np.where(changed, np.uint8(new), before)
        doubt_ml = float(self._doubt[box][ball].sum() * grid.voxel_ml)
        return Place(centre, doubt_ml, grid.image(before), grid.image(after), proposal)

    def _dropped_spots(self) -> np.ndarray:
        """The voxels of each spot that the model saw and the mask lacks, with a number of its own."""
        components, count = ndimage.label(self._model, TOUCHING)
        is_touched = np.bincount(components[(self._labels > 0) | ~self._open], minlength=count + 1) > 0
        components[is_touched[components]] = 0
        return components

    def _dropped_places(self) -> list[Place]:
        """All those that enhance, then the largest of the others."""
        enhancing: list[Place] = []
        others: list[Place] = []
        for number, tight in enumerate(ndimage.find_objects(self._dropped), 1):
            if not tight:
                continue
            box = boxes.grow(tight, 1, self.grid.shape)
            grid = self.grid.cropped(box)
            own = self._dropped[box] == number
            after = np.where(own, self._model[box], self._labels[box])
            volume_ml = float(own.sum() * grid.voxel_ml)
            enhances = Label.ENHANCING.value in after[own]
            proposal = f"Add {'an enhancing' if enhances else 'a'} spot of {volume_ml:.3f} mL that the mask lacks"
            centre = grid.points(np.argwhere(own).mean(0)[::-1])
            place = Place(centre, volume_ml, grid.image(self._labels[box]), grid.image(after), proposal, True)
            (enhancing if enhances else others).append(place)
        for places in (enhancing, others):
            places.sort(key=lambda place: -place.doubt_ml)
        return [*enhancing, *others[: max(0, _MAX_DROPPED - len(enhancing))]]


def _ball_sums(cells: np.ndarray) -> np.ndarray:
    """For each 2 mm cell, the sum over a place's ball around it."""
    reach = RADIUS_MM // 2
    ball = np.linalg.norm(np.indices([2 * reach + 1] * 3) - reach, axis=0) <= reach
    images = (sitk.GetImageFromArray(array.astype(np.float32)) for array in (cells, ball))
    return sitk.GetArrayFromImage(sitk.FFTConvolution(*images, False, sitk.FFTConvolutionImageFilter.ZERO_PAD))
