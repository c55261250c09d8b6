"""A prepared case: its files in the cache, and its voxels on the device or mapped from disk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from bratskit.base.files import staged_file
from bratskit.segmentation.labels import TUMOR_PARTS, Label
from bratskit.study.sequences import Sequence
from training.segmentation.tissues import FIRST_TISSUE_CODE, Tissue

_TUMOR_LABELS = (*TUMOR_PARTS, Label.UNSPECIFIED)
_POINTS = 2000
# The rest of a GPU's memory is left to the network.
_SHARE_OF_FREE_MEMORY = 0.4


@dataclass(frozen=True)
class Volume:
    """A case to cut patches from.

    Attributes:
        voxels: The four normalised sequences, then the tissue's code (5, z, y, x).
        points: Random voxels of the brain, then of each tumor label that the case has (1 + labels, n, 3).
        sequences: The channels that are not empty.
        has_parts: False where the tumor has only an outline.
    """

    voxels: Tensor
    points: np.ndarray
    sequences: frozenset[int]
    has_parts: bool


@dataclass(frozen=True)
class CachedCase:
    """The two files of one case in a cache."""

    stem: Path

    @property
    def voxels_file(self) -> Path:
        return Path(f"{self.stem}.volume.npy")

    @property
    def facts_file(self) -> Path:
        return Path(f"{self.stem}.facts.npz")

    def exists(self) -> bool:
        return self.facts_file.exists()

    def write(self, images: np.ndarray, brain: np.ndarray, labels: np.ndarray) -> None:
        """Store normalised images (4, z, y, x) with their brain mask and labels. A cavity counts as no tumor."""
        parts = [brain & (labels == label) for label in _TUMOR_LABELS]
        codes = np.select(parts, [FIRST_TISSUE_CODE + tissue for tissue in Tissue if tissue], brain)
        groups = [np.argwhere(mask) for mask in (brain, *parts) if mask.any()]
        points = np.stack([np.random.default_rng(0).choice(group, _POINTS) for group in groups])
        with staged_file(self.voxels_file) as path:
            np.save(path, np.concatenate([images, codes[None]], dtype=np.float16))
        with staged_file(self.facts_file) as path:
            np.savez(path, points=points, has_sequence=images.any((1, 2, 3)), has_parts=not parts[-1].any())

    def load(self, device: torch.device | None = None) -> Volume:
        """The case on the device or, without one, mapped from disk."""
        voxels = torch.from_numpy(np.load(self.voxels_file, mmap_mode="c"))
        with np.load(self.facts_file) as facts:
            sequences = frozenset(channel for channel in range(len(Sequence)) if facts["has_sequence"][channel])
            return Volume(voxels.to(device), facts["points"], sequences, bool(facts["has_parts"]))


def load_volumes(cases: list[CachedCase], device: torch.device) -> list[Volume]:
    """As many of the cases as fit on a CUDA device, and the others mapped from disk."""
    room = _SHARE_OF_FREE_MEMORY * torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0
    volumes = []
    for case in cases:
        room -= case.voxels_file.stat().st_size
        volumes.append(case.load(device if room > 0 else None))
    return volumes
