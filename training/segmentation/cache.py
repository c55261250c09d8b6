"""Cases prepared once by the engine and kept on disk."""

import hashlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from rich.progress import track

from bratskit import __version__
from bratskit.base.errors import BratsError
from bratskit.preprocessing.network_input import network_input
from bratskit.preprocessing.prepare import prepare
from bratskit.segmentation.weights import NetworkSpec
from bratskit.spatial.smooth_labels import smooth_labels_on
from training.cases import Case
from training.segmentation.volumes import CachedCase


def cache_cases(cases: list[Case], spec: NetworkSpec, folder: Path, quiet: bool = False) -> list[CachedCase]:
    """Prepare the cases whose files or preprocessing have changed since they were last cached."""
    entries = []
    for case in track(cases, "Preparing cases", disable=quiet, transient=True):
        sources = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in case.files()]
        key = repr((sources, spec.normalisation.value, spec.bias_correction, __version__))
        entry = CachedCase(folder / f"{case.name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}")
        if not entry.exists():
            try:
                _write(case, spec, entry)
            except BratsError as error:
                raise BratsError(f"{case.name}: {error}") from error
        entries.append(entry)
    return entries


def _write(case: Case, spec: NetworkSpec, entry: CachedCase) -> None:
    prepared = prepare(case.study(), bias_correction=spec.bias_correction, trust_roles=True)
    labels = sitk.GetArrayFromImage(smooth_labels_on(case.truth(), prepared.grid))
    entry.write(network_input(prepared, spec.normalisation), np.asarray(prepared.brain), labels)
