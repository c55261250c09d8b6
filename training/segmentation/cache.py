"""Cases prepared once by the engine and kept on disk, to be read a patch at a time."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from rich.progress import track

from bratskit import __version__
from bratskit.base.errors import BratsError
from bratskit.base.files import staged_file
from bratskit.preprocessing.network_input import network_input
from bratskit.preprocessing.prepare import prepare
from bratskit.segmentation.labels import TUMOR_PARTS, Label
from bratskit.segmentation.weights import NetworkSpec
from bratskit.spatial.geometry import labels_on
from training.cases import Case

# The fifth channel of a cached volume: outside the brain, healthy brain, then the tumor's parts.
OUTSIDE, HEALTHY = 0, 1
TISSUES = 2 + len(TUMOR_PARTS)
_POINTS = 2000


@dataclass(frozen=True)
class CachedCase:
    stem: Path

    def volume(self) -> np.ndarray:
        """Four normalised sequences and the tissue (5, z, y, x), mapped from disk."""
        return np.load(f"{self.stem}.volume.npy", mmap_mode="r")

    def points(self) -> np.ndarray:
        """Random voxels of the brain, then of each part that the tumor has: (1 + parts, n, 3)."""
        return np.load(f"{self.stem}.points.npy", mmap_mode="r")


def cache_cases(cases: list[Case], spec: NetworkSpec, folder: Path, quiet: bool = False) -> list[CachedCase]:
    """Prepare the cases whose files or preprocessing have changed since they were last cached."""
    cached = []
    for case in track(cases, "Preparing cases", disable=quiet, transient=True):
        sources = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in case.files()]
        key = repr((sources, spec.normalisation.value, spec.bias_correction, __version__))
        cached.append(CachedCase(folder / f"{case.name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"))
        if not Path(f"{cached[-1].stem}.points.npy").exists():
            try:
                _write(case, spec, cached[-1].stem)
            except BratsError as error:
                raise BratsError(f"{case.name}: {error}") from error
    return cached


def _write(case: Case, spec: NetworkSpec, stem: Path) -> None:
    prepared = prepare(case.study(), bias_correction=spec.bias_correction, trust_roles=True)
    labels = sitk.GetArrayFromImage(labels_on(case.truth(), prepared.grid))
    if Label.UNSPECIFIED in labels:
        raise BratsError("Its mask does not tell the tumor's parts apart.")
    tissue = np.select([labels == label for label in TUMOR_PARTS], list(range(HEALTHY + 1, TISSUES)), prepared.brain)
    volume = np.concatenate([network_input(prepared, spec.normalisation), tissue[None]], dtype=np.float16)
    groups = [np.argwhere(mask) for mask in (prepared.brain, *(labels == label for label in TUMOR_PARTS)) if mask.any()]
    points = np.stack([np.random.default_rng(0).choice(group, _POINTS) for group in groups]).astype(np.int16)
    for name, array in (("volume", volume), ("points", points)):
        with staged_file(Path(f"{stem}.{name}.npy")) as path:
            np.save(path, array)
