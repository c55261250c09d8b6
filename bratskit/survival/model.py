"""A survival model: an average of small MLPs, stored as plain numbers in JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from bratskit.base.choices import Estimator
from bratskit.base.errors import BratsError
from bratskit.base.files import read_json
from bratskit.inference import MODELS_FOLDER
from bratskit.survival.clinical_inputs import AGE
from bratskit.survival.distribution import Calibration, SurvivalCurves, TimeScale
from bratskit.survival.image_inputs import ImageInputs

FORMAT_VERSION = 2
_READABLE_VERSIONS = (1, 2)

# The weights and biases of each layer.
Network = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Scaling:
    """For each input: its stand-in where missing, its range in fitting, and its map to the networks' scale.

    `knots`, if any, has a row of rising values for each input. A value is first replaced by its place among them,
    from 0 to 1; where the knots are quantiles, that is its rank in the cohort.
    """

    typical: np.ndarray
    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    knots: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(rows), self.typical, rows)
        # A network says nothing sound beyond what it has seen.
        values = filled.clip(self.low, self.high)
        if self.knots.size:
            places = np.linspace(0, 1, self.knots.shape[1])
            columns = [np.interp(column, knots, places) for column, knots in zip(values.T, self.knots, strict=True)]
            values = np.column_stack(columns)
        return (values - self.centre) / self.spread


@dataclass(frozen=True)
class Scorer:
    """Networks with sigmoid hidden layers, averaged. A higher score means longer survival."""

    inputs: list[str]
    scaling: Scaling
    networks: list[Network]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        scaled = self.scaling(rows)
        outputs = []
        for *hidden, (last_weights, last_biases) in self.networks:
            values = scaled
            for weights, biases in hidden:
                values = expit(values @ weights + biases)
            outputs.append((values @ last_weights + last_biases).mean(1))
        return np.mean(outputs, axis=0)


@dataclass(frozen=True)
class SurvivalModel:
    """A scorer, with what turns its score into a curve and what it needs to be given.

    `covariates` holds each covariate's levels, or none for a number. `needs_enhancement` is false for a
    researcher's cohort in which many tumors do not enhance.
    """

    scorer: Scorer
    scale: TimeScale
    calibration: Calibration
    age_calibration: Calibration
    image_inputs: ImageInputs = ImageInputs.NONE
    feature_settings: dict[str, Any] = field(default_factory=dict)
    card: dict[str, Any] = field(default_factory=dict)
    covariates: dict[str, list[str]] = field(default_factory=dict)
    needs_enhancement: bool = True

    def curves(self, rows: np.ndarray) -> SurvivalCurves:
        """A curve for each row of inputs, in the order of `scorer.inputs`."""
        return SurvivalCurves(self.scale, self.calibration, self.scorer(rows))

    def age_curves(self, rows: np.ndarray) -> SurvivalCurves:
        """The same from the age alone."""
        return SurvivalCurves(self.scale, self.age_calibration, rows[:, self.scorer.inputs.index(AGE)])

    def cohort_curve(self) -> SurvivalCurves:
        """The Kaplan-Meier curve of the model's cohort."""
        return SurvivalCurves(self.scale, Calibration(0, 0, 1), np.zeros(1))


def shipped_path(estimator: Estimator) -> Path:
    """The file of a model that ships with bratskit."""
    return MODELS_FOLDER / f"survival-{estimator}.json"


def save_model(model: SurvivalModel, path: Path) -> None:
    """Write the model as JSON, with seven significant digits."""

    def plain(array: np.ndarray) -> Any:
        return np.vectorize(lambda value: float(f"{value:.7g}"), otypes=[float])(array).tolist()

    stored = {"format_version": FORMAT_VERSION, **asdict(model)}
    path.write_text(json.dumps(stored, default=plain) + "\n", "utf-8")


def load_model(name_or_file: str | Path) -> SurvivalModel:
    """A shipped model by its name, or a file of `python -m training survival`."""
    path = shipped_path(Estimator(str(name_or_file))) if name_or_file in list(Estimator) else Path(name_or_file)
    stored = read_json(path)
    try:
        model = _model_of(stored)
        typical = model.scorer.scaling.typical[None]
        chances = [curves(typical).probability_long for curves in (model.curves, model.age_curves)]
        if not np.isfinite(chances).all():
            raise ValueError("its numbers are not finite")
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise BratsError(f"{path} is not a survival model of `python -m training survival`: {error}.") from error
    return model


def _model_of(stored: dict[str, Any]) -> SurvivalModel:
    if stored["format_version"] not in _READABLE_VERSIONS:
        raise ValueError(f"its format is {stored['format_version']}, and this bratskit reads up to {FORMAT_VERSION}")
    scorer = stored["scorer"]
    networks = [
        [(np.array(weights, float), np.array(biases, float)) for weights, biases in network]
        for network in scorer["networks"]
    ]
    return SurvivalModel(
        scorer=Scorer(scorer["inputs"], Scaling(**_arrays(scorer["scaling"])), networks),
        scale=TimeScale(**_arrays(stored["scale"])),
        calibration=Calibration(**stored["calibration"]),
        age_calibration=Calibration(**stored["age_calibration"]),
        image_inputs=ImageInputs(stored["image_inputs"]),
        feature_settings=stored["feature_settings"],
        card=stored["card"],
        covariates=stored.get("covariates", {}),
        needs_enhancement=stored.get("needs_enhancement", True),
    )


def _arrays(fields: dict[str, Any]) -> dict[str, np.ndarray]:
    return {key: np.array(value, float) for key, value in fields.items()}
