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
from bratskit.survival.distribution import Calibration, SurvivalCurves, TimeScale
from bratskit.survival.inputs import AGE, ImageInputs

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Scaling:
    """For each input: its stand-in where missing, its range in fitting, and its map to the networks' scale."""

    typical: np.ndarray
    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        # A network says nothing sound beyond what it has seen.
        return (np.where(np.isnan(rows), self.typical, rows).clip(self.low, self.high) - self.centre) / self.spread


@dataclass(frozen=True)
class Scorer:
    """Each network is a list of (weights, biases), with sigmoid hidden layers. Higher scores mean longer survival."""

    inputs: list[str]
    scaling: Scaling
    networks: list[list[tuple[np.ndarray, np.ndarray]]]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        outputs = []
        for *hidden, (last_weights, last_biases) in self.networks:
            values = self.scaling(rows)
            for weights, biases in hidden:
                values = expit(values @ weights + biases)
            outputs.append((values @ last_weights + last_biases).mean(1))
        return np.mean(outputs, axis=0)


@dataclass(frozen=True)
class SurvivalModel:
    scorer: Scorer
    scale: TimeScale
    calibration: Calibration
    age_calibration: Calibration
    image_inputs: ImageInputs = ImageInputs.NONE
    feature_settings: dict[str, Any] = field(default_factory=dict)
    card: dict[str, Any] = field(default_factory=dict)

    def curves(self, rows: np.ndarray) -> SurvivalCurves:
        return SurvivalCurves(self.scale, self.calibration, self.scorer(rows))

    def age_curves(self, rows: np.ndarray) -> SurvivalCurves:
        return SurvivalCurves(self.scale, self.age_calibration, rows[:, self.scorer.inputs.index(AGE)])


def shipped_path(estimator: Estimator) -> Path:
    return MODELS_FOLDER / f"survival-{estimator}.json"


def save_model(model: SurvivalModel, path: Path) -> None:
    def plain(array: np.ndarray) -> Any:
        return np.vectorize(lambda value: float(f"{value:.7g}"))(array).tolist()

    path.write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(model)}, default=plain) + "\n", "utf-8")


def load_model(name_or_file: str | Path) -> SurvivalModel:
    path = shipped_path(Estimator(str(name_or_file))) if name_or_file in list(Estimator) else Path(name_or_file)
    stored = read_json(path)

    def arrays(fields: dict[str, Any]) -> dict[str, np.ndarray]:
        return {key: np.array(value, float) for key, value in fields.items()}

    try:
        if stored["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format is {stored['format_version']}, and this bratskit reads {FORMAT_VERSION}")
        scorer = stored["scorer"]
        networks = [
            [(np.array(weights, float), np.array(biases, float)) for weights, biases in net]
            for net in scorer["networks"]
        ]
        model = SurvivalModel(
            Scorer(scorer["inputs"], Scaling(**arrays(scorer["scaling"])), networks),
            TimeScale(**arrays(stored["scale"])),
            Calibration(**stored["calibration"]),
            Calibration(**stored["age_calibration"]),
            ImageInputs(stored["image_inputs"]),
            stored["feature_settings"],
            stored["card"],
        )
        if not np.isfinite(model.curves(model.scorer.scaling.typical[None]).probability_long).all():
            raise ValueError("its numbers are not finite")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BratsError(f"{path} is not a survival model of `python -m training survival`: {error}.") from error
    return model
