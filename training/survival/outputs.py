"""Writing fitted models, each with its card, its plots and its patients' predictions."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bratskit.base.files import staged_folder
from bratskit.survival.model import SurvivalModel, save_model
from training.cases import Case
from training.survival.card import Card, card_text
from training.survival.cohort import Cohort
from training.survival.mask_shift import mask_shifts
from training.survival.plots import save_plots
from training.survival.risk_groups import save_kaplan_meier, save_predictions
from training.survival.validation import Predictions


@dataclass(frozen=True)
class Fitted:
    """A model that was fitted on `cohort`. `predictions` are for `cohort.main`, by models that had not seen them."""

    model: SurvivalModel
    card: Card
    cohort: Cohort
    predictions: Predictions


def output_paths(folder: Path, stem: str) -> list[Path]:
    """A model's file, card, plots, Kaplan-Meier curves and predictions."""
    return [folder / f"{stem}{ending}" for ending in (".json", ".md", ".png", "-kaplan-meier.png", "-predictions.csv")]


def write_models(fitted: dict[str, Fitted], out: Path, cases: list[Case]) -> None:
    """Write each under its stem, all or none. With labelled `cases`, a card also says how much the mask matters."""
    with staged_folder(out) as folder:
        by_path = {output_paths(folder, stem)[0]: one for stem, one in fitted.items()}
        shifts = {}
        if cases:
            for path, one in by_path.items():
                save_model(one.model, path)
            shifts = mask_shifts({path: one.cohort.names for path, one in by_path.items()}, cases)
        for path, one in by_path.items():
            _write(one, replace(one.card, mask_shift=shifts.get(path)), output_paths(folder, path.stem))


def _write(fitted: Fitted, card: Card, paths: list[Path]) -> None:
    model_path, card_path, plots_path, curves_path, predictions_path = paths
    facts = {key: value for key, value in asdict(card).items() if value is not None}
    save_model(replace(fitted.model, card=facts), model_path)
    card_path.write_text(card_text(card, fitted.model), "utf-8")
    patients = fitted.cohort.main
    title = f"Survival model: {card.name}. Each patient is predicted out of fold"
    save_plots(fitted.model, patients, fitted.predictions, title, plots_path)
    save_kaplan_meier(patients, fitted.predictions, title, curves_path)
    save_predictions(patients, fitted.predictions, predictions_path)
