"""Fitting the model that tells which sequence an image looks like."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from bratskit.preprocessing.appearance import AppearanceSampler
from bratskit.preprocessing.prepare import prepare
from bratskit.study.sequences import Sequence
from training.cases import Case

_THICK_COPIES = 3


def fit_appearance(cases: Iterable[Case], out: Path) -> None:
    """Each case's four sequences are seen as they are, and with thick slices."""
    random = np.random.default_rng(0)
    rows = []
    for case in cases:
        prepared = prepare(case.study(), trust_roles=True)
        images = [prepared.voxels[sequence] for sequence in Sequence]
        sampler = AppearanceSampler(prepared.brain & np.all(images, axis=0))
        thick = [
            ndimage.uniform_filter1d(image, random.choice([3, 5, 7]), axis=random.choice([0, 0, 1, 2]))
            for _ in range(_THICK_COPIES)
            for image in images
        ]
        rows += [sampler.features(image) for image in (*images, *thick)]
    scaler = StandardScaler().fit(rows)
    model = LogisticRegression(C=0.03, max_iter=1000).fit(scaler.transform(rows), np.arange(len(rows)) % len(Sequence))
    weights = model.coef_ / scaler.scale_
    numbers = {"weights": weights, "bias": model.intercept_ - weights @ scaler.mean_}
    out.write_text(json.dumps({key: value.round(5).tolist() for key, value in numbers.items()}) + "\n", "utf-8")
