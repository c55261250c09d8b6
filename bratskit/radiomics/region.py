"""All four classes of features, for one region and any number of images."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bratskit.base.errors import BratsError, Choice
from bratskit.radiomics import first_order, glcm, glrlm, shape
from bratskit.radiomics.neighbours import Lattice
from bratskit.spatial import boxes

MAX_GREY_LEVELS = 4000
_CLASSES = {"shape": shape.NAMES, "firstorder": first_order.NAMES, "glcm": glcm.NAMES, "glrlm": glrlm.NAMES}
FEATURE_NAMES = [f"original_{kind}_{name}" for kind, names in _CLASSES.items() for name in names]


@dataclass(frozen=True)
class Binning:
    """pyradiomics's `binWidth`, or its `binCount` where that is set."""

    width: float = 25
    count: int | None = None

    def levels(self, values: np.ndarray) -> np.ndarray:
        """Each value's grey level, from 1."""
        low, high = values.min(), values.max()
        if (count := self.count or (high - low) / self.width) > MAX_GREY_LEVELS:
            raise BratsError(
                f"The intensities span {count:,.0f} grey levels, past the limit of {MAX_GREY_LEVELS:,}.",
                Choice("normalize", "bring them to a common scale", is_switch=True),
                Choice("bin_width", "use fewer levels"),
            )
        if self.count:
            return np.digitize(values, np.histogram_bin_edges(values, self.count)[:-1])
        return np.digitize(values, np.arange(low - low % self.width, high + 2 * self.width, self.width))


class RegionFeatures:
    """A feature that a region cannot have is NaN: all of them where it is absent, its texture where it is one voxel."""

    def __init__(self, mask: np.ndarray, spacing: np.ndarray) -> None:
        """The mask and its spacing run (z, y, x)."""
        self._box, self._spacing = boxes.bounding_box(mask), spacing
        self._mask = mask[self._box or boxes.whole((1, 1, 1))]
        self._lattice = Lattice(self._mask)

    @cached_property
    def _shape(self) -> dict[str, float]:
        return shape.shape_features(self._mask, self._spacing)

    def of(self, voxels: np.ndarray, binning: Binning) -> dict[str, float]:
        features = dict.fromkeys(FEATURE_NAMES, np.nan)
        if self._box:
            values = voxels[self._box][self._mask].astype(np.float64)
            levels = binning.levels(values)
            found = {
                "shape": self._shape,
                "firstorder": first_order.first_order_features(values, levels, self._spacing.prod()),
                **self._texture(levels),
            }
            features |= {
                f"original_{kind}_{name}": float(value) for kind in found for name, value in found[kind].items()
            }
        return features

    def _texture(self, levels: np.ndarray) -> dict[str, dict[str, float]]:
        """Each feature's mean over the 13 directions, less those in which the region has no depth."""
        is_present = np.bincount(levels) > 0
        greys, ranks = np.flatnonzero(is_present), np.cumsum(is_present, dtype=np.int16)[levels]
        lattice, side = self._lattice, len(greys) + 1
        flat, rows = lattice.filled(ranks), ranks.astype(np.intp) * side
        found: dict[str, list[dict[str, float]]] = {"glcm": [], "glrlm": []}
        for direction, step in enumerate(lattice.steps):
            following = flat[step:][lattice.positions]
            pairs = np.bincount(rows + following, minlength=side * side).reshape(side, side)[1:, 1:]
            if pairs.any():
                found["glcm"].append(glcm.glcm_features(pairs, greys))
            if pairs.any() or lattice.has_depth(direction):
                runs = glrlm.count_runs(flat, lattice.positions[following != ranks], step, len(greys))
                found["glrlm"].append(glrlm.glrlm_features(runs, greys))
        return {
            kind: {name: sum(one[name] for one in directions) / len(directions) for name in directions[0]}
            for kind, directions in found.items()
            if directions
        }
