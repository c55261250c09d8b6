"""A study that is ready for the networks."""

from dataclasses import dataclass, field, replace

import numpy as np
import SimpleITK as sitk

from bratskit.preprocessing.bias import correct_bias
from bratskit.preprocessing.head import Head
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence
from bratskit.study.study import Study


@dataclass(frozen=True)
class PreparedStudy:
    """Arrays (z, y, x) on `grid`: 1 mm, with the reference's axes in LPS order, cropped to the brain.

    `study` holds the sequences that were used, in the roles that they were used in. `transforms` take the
    reference's points to those of each sequence as it was given.
    """

    study: Study
    grid: Grid
    voxels: dict[Sequence, np.ndarray]
    brain: np.ndarray
    transforms: dict[Sequence, sitk.Euler3DTransform]
    skull_removed: bool
    bias_corrected: bool
    warnings: tuple[str, ...]
    # Sequences that were given and not used as such, each with the reason.
    left_out: dict[Sequence, str] = field(default_factory=dict)
    # For each sequence that shows only a part of the brain, that part.
    partial: dict[Sequence, np.ndarray] = field(default_factory=dict)
    # Each sequence's field of view, in its own coordinates.
    views: dict[Sequence, Grid] = field(default_factory=dict)
    # Kept only where the T1ce may lack contrast agent, so that the study can be laid out again without it.
    head: Head | None = None

    @property
    def contrast_in_doubt(self) -> bool:
        """Whether the T1ce looks rather like a plain T1. An enhancing tumor would settle that it is none."""
        return self.head is not None

    def covered(self, sequence: Sequence) -> np.ndarray:
        """The part of the brain that a sequence shows."""
        return self.partial.get(sequence, self.brain)

    def covered_share(self, sequence: Sequence) -> float:
        """How much of the brain a sequence shows, from 0 to 1."""
        if sequence not in self.partial:
            return 1.0
        return float(np.count_nonzero(self.partial[sequence]) / np.count_nonzero(self.brain))

    def images(self) -> dict[Sequence, sitk.Image]:
        """The aligned sequences, zero outside the part of the brain that each shows."""
        return {s: self.grid.image(np.where(self.covered(s), voxels, 0)) for s, voxels in self.voxels.items()}

    def anatomy(self) -> sitk.Image:
        """The reference's brain at 2 mm, 1 to 255 inside and zero outside: enough to align to, and free of any face."""
        reference = self.study.reference
        voxels = self.voxels[reference][::2, ::2, ::2]
        brain = self.brain[::2, ::2, ::2]
        low, high = np.quantile(voxels[self.covered(reference)[::2, ::2, ::2]][::5], [0.001, 0.999])
        levels = ((voxels - low) * (254 / (high - low)) + 1).clip(1, 255).astype(np.uint8)
        levels[~brain] = 0
        return Grid(brain.shape[::-1], self.grid.affine @ np.diag([2, 2, 2, 1])).image(levels)

    @property
    def brain_ml(self) -> float:
        """The volume of the brain mask."""
        return np.count_nonzero(self.brain) * self.grid.voxel_ml

    def with_bias_corrected(self) -> "PreparedStudy":
        """The same study after N4."""
        if self.bias_corrected:
            return self
        voxels = {s: correct_bias(array, self.covered(s), self.grid) for s, array in self.voxels.items()}
        return replace(self, voxels=voxels, bias_corrected=True)
