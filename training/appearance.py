"""Fitting the models that tell which sequence an image looks like, and whether it shows a brain."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from bratskit.preprocessing.appearance import AppearanceSampler
from bratskit.preprocessing.prepare import prepare
from bratskit.study.sequences import Sequence
from bratskit.study.study import Study
from bratskit.study.synthetic import synthetic_case
from training.cases import Case
from training.textures import textured_object

_OBJECTS_PER_CASE = 2
_SYNTHETIC_TUMORS_MM = (0, 11, 17)
_SLAB_MM = (50, 90)
_SHADING = 0.15


def fit_appearance(cases: Iterable[Case], out: Path) -> None:
    """Each sequence is seen as it is, with thick slices, with shading and as a slab."""
    random = np.random.default_rng(0)
    rows = []
    roles = []
    objects = []
    for study in _studies(cases):
        prepared = prepare(study, trust_roles=True)
        for sequence, voxels in prepared.voxels.items():
            variants = list(_variants(voxels, prepared.covered(sequence), random))
            rows += variants
            roles += [list(Sequence).index(sequence)] * len(variants)
        for _ in range(_OBJECTS_PER_CASE):
            voxels, mask = textured_object(random)
            objects.append(AppearanceSampler(mask).features(voxels))
    weights, bias = _logistic(rows, roles)
    (brain_weights,), (brain_bias,) = _logistic(rows + objects, [1] * len(rows) + [0] * len(objects), strength=0.1)
    numbers = {"weights": weights, "bias": bias, "brain_weights": brain_weights, "brain_bias": brain_bias}
    out.write_text(json.dumps({key: value.round(5).tolist() for key, value in numbers.items()}) + "\n", "utf-8")


def _studies(cases: Iterable[Case]) -> Iterator[Study]:
    for case in cases:
        yield case.study()
    # The demo's made-up brain must pass for one.
    for seed, radius_mm in enumerate(_SYNTHETIC_TUMORS_MM):
        yield synthetic_case(seed + 100, 0.7 + 0.15 * seed, radius_mm).study


def _variants(voxels: np.ndarray, brain: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """The features of an image, and of the same image as other scanners would give it."""

    def any_axis() -> int:
        # Half of all slices are axial.
        return int(random.choice([0, 0, 1, 2]))

    sampler = AppearanceSampler(brain)
    thick = ndimage.uniform_filter1d(voxels, random.choice([3, 5, 7]), axis=any_axis())
    yield sampler.features(voxels)
    yield sampler.features(thick)

    ramps = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in brain.shape), indexing="ij", sparse=True)
    shading = np.exp(sum(random.normal(0, _SHADING) * ramp for ramp in ramps))
    yield sampler.features((thick if random.random() < 0.5 else voxels) * shading)

    slab = brain.copy()
    layers = np.moveaxis(slab, any_axis(), 0)
    thickness = random.integers(*_SLAB_MM)
    start = random.integers(max(1, len(layers) - int(thickness)))
    layers[:start] = False
    layers[start + thickness :] = False
    if slab.sum() > brain.sum() / 5:
        yield AppearanceSampler(slab).features(thick if random.random() < 0.5 else voxels)


def _logistic(rows: list[np.ndarray], classes: list[int], strength: float = 0.03) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases that apply to the features as they are."""
    scaler = StandardScaler().fit(rows)
    model = LogisticRegression(C=strength, max_iter=1000).fit(scaler.transform(rows), classes)
    weights = model.coef_ / scaler.scale_
    return weights, model.intercept_ - weights @ scaler.mean_
