"""Fitting, scoring and writing a model: a user's own, or the two that ship."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bratskit.base.choices import Estimator
from bratskit.base.files import staged_folder
from bratskit.survival.inputs import ImageInputs
from bratskit.survival.model import SurvivalModel, save_model, shipped_path
from training.survival.card import card_text
from training.survival.cohort import Cohort
from training.survival.fitting import fit_model
from training.survival.mask_shift import mask_shifts
from training.survival.paper_split import score_paper_split
from training.survival.plots import save_plots
from training.survival.public_cohorts import brats_cohorts, pooled_cohort
from training.survival.recipes import BEST, PAPER, Recipe
from training.survival.scoring import Predictions, accuracy_in_words, cross_validate, predict, score


@dataclass(frozen=True)
class Fitted:
    """`predictions` are for the patients of `shown`, none of whom the predicting model had seen."""

    model: SurvivalModel
    shown: Cohort
    predictions: Predictions


def _card(name: str, cohorts: str, cohort: Cohort, repeats: int, scores: dict[str, Any], who: str) -> dict[str, Any]:
    words = accuracy_in_words(next(iter(scores.values())), who)
    counts = {"n": len(cohort), "deaths": int(cohort.died.sum()), "repeats": repeats}
    return {"name": name, "cohorts": cohorts, **counts, "scores": scores, "accuracy_in_words": words}


def fit_cohort(recipe: Recipe, cohort: Cohort, repeats: int, name: str, cohorts: str, **fields: Any) -> Fitted:
    before, after = cross_validate(recipe, cohort, repeats)
    scores = {"CV": score(before, cohort)}
    if recipe is BEST:
        scores["CV, resection known"] = score(after, cohort)
    card = _card(name, cohorts, cohort, repeats, scores, "patients of its own cohort, left out in turn")
    if recipe is PAPER:
        card["paper_split"] = score_paper_split(cohort)
    return Fitted(replace(fit_model(recipe, cohort), card=card, **fields), cohort, before)


def fit_shipped(tables: Path, repeats: int) -> dict[str, Fitted]:
    pooled, (radiomic, brats) = pooled_cohort(tables), brats_cohorts(tables)
    before, after = cross_validate(BEST, pooled, repeats)
    frozen = fit_model(BEST, pooled)
    external, is_upenn = predict(frozen, brats), pooled.named_like("upenn")
    scores = {
        "BraTS 2017, left out whole": score(external, brats),
        "the same, without CBICA": score(external, brats, ~brats.named_like("cbica")),
        "UPENN, CV": score(before, pooled, is_upenn),
        "UPENN, CV, resection known": score(after, pooled, is_upenn),
        "UCSF, CV, resection known": score(after, pooled, ~is_upenn),
    }
    cohorts = (
        f"UPENN-GBM (Bakas et al., CC BY 4.0; {is_upenn.sum()}) and the grade 4 tumors of UCSF-PDGM "
        f"(Calabrese et al., CC BY 4.0; {(~is_upenn).sum()}, whole-tumor volume only)"
    )
    card = _card(Estimator.POOLED, cohorts, pooled, repeats, scores, "BraTS patients whom it was not fitted on")
    cohorts = "BraTS 2017 (Menze et al.; Bakas et al.), through K. Wahid's pyradiomics tables"
    paper = fit_cohort(PAPER, radiomic, repeats, Estimator.PAPER, cohorts, image_inputs=ImageInputs.BRATS_TABLE)
    return {
        shipped_path(Estimator.POOLED).stem: Fitted(replace(frozen, card=card), brats, external),
        shipped_path(Estimator.PAPER).stem: paper,
    }


def write_models(fitted: dict[str, Fitted], out: Path, cases: Path | None) -> None:
    """For each name: the model as JSON, its card and its plots."""
    with staged_folder(out) as folder:
        paths = [folder / f"{name}.json" for name in fitted]
        for one, path in zip(fitted.values(), paths, strict=True):
            save_model(one.model, path)
        shifts = mask_shifts(paths, cases) if cases else [{} for _ in paths]
        for one, path, shift in zip(fitted.values(), paths, shifts, strict=True):
            model = replace(one.model, card=one.model.card | {"mask_shift": shift})
            save_model(model, path)
            path.with_suffix(".md").write_text(card_text(model), "utf-8")
            save_plots(
                model,
                one.shown,
                one.predictions,
                f"{model.card['name']}: {next(iter(model.card['scores']))}",
                path.with_suffix(".png"),
            )
