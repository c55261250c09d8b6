"""How far an estimate moves between the expert's mask and the network's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.segmentation.segmenter import Segmenter
from bratskit.survival.estimate import estimate_survival
from training.cases import find_cases

_AGE = 60


def mask_shifts(models: Sequence[Path], folder: Path) -> list[dict[str, float]]:
    segmenter, cases = Segmenter(trust_roles=True), find_cases(folder)
    pairs: list[list[list[float]]] = [[] for _ in models]
    for case in cases:
        result = segmenter.segment(case.study())
        masks, images = (case.truth(), result.labels), result.prepared.images()
        for model, found in zip(models, pairs, strict=True):
            try:
                found.append(
                    [estimate_survival(m, _AGE, estimator=model, images=images)["probability_long"] for m in masks]
                )
            except BratsError:
                continue
    return [_summary(np.array(found), len(cases)) for found in pairs]


def _summary(pairs: np.ndarray, cases: int) -> dict[str, float]:
    if not len(pairs):
        return {}
    moves = np.abs(pairs[:, 0] - pairs[:, 1])
    changed = int(np.sum((pairs[:, 0] >= 0.5) != (pairs[:, 1] >= 0.5)))
    return {
        "n": len(pairs),
        "median": float(np.median(moves)),
        "largest": float(moves.max()),
        "changed": changed,
        "refused": cases - len(pairs),
    }
