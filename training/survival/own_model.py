"""A researcher's own model, from their features and their clinical table."""

from dataclasses import replace

import numpy as np
from scipy import stats

from bratskit.base.errors import BratsError
from bratskit.survival.clinical_inputs import AGE, fact_of
from bratskit.survival.image_inputs import ImageInputs
from training.survival.clinical import ClinicalTable
from training.survival.cohort import Cohort
from training.survival.findings import IGNORE
from training.survival.fitting import FOLDS
from training.survival.outputs import Fitted
from training.survival.own_features import OwnFeatures, as_volumes, region_ml
from training.survival.recipe_names import RecipeName
from training.survival.recipes import PAPER, SHRUNKEN
from training.survival.single_cohort import fit_cohort
from training.survival.tables import patient_key
from training.survival.times import UNIT_CHOICE

_LEAST_DEATHS = 30
# Age, the strongest fact known at diagnosis, reaches about 0.4 in the public cohorts.
_GIVEAWAY_CORRELATION = 0.9
_LEAST_VALUES_TO_JUDGE = 10
# A ball 10 mm across. Of UPENN-GBM's glioblastomas, under 1% enhance less.
_MEASURABLE_ML = 0.5
_NON_ENHANCING_SHARE = 0.1
_LINES_SHOWN = 8


def own_cohort(clinical: ClinicalTable, features: OwnFeatures, recipe: RecipeName) -> Cohort:
    """The patients of both tables. Raises BratsError where no sound model can be fitted on them."""
    inputs = features.by_study
    if recipe is RecipeName.VOLUMES:
        inputs = {name: as_volumes(values) for name, values in inputs.items()}
    cohort = Cohort.join(clinical.records, inputs, clinical.covariates)
    _check_outcomes(cohort)
    for column in cohort.clinical:
        if fact_of(column) in clinical.covariates:
            _check_no_giveaway(cohort, column)
    return cohort


def account(clinical: ClinicalTable, features: OwnFeatures, cohort: Cohort) -> list[str]:
    """Lines that say how each column was used, and who was left out."""
    lines = [f"Column '{column}': {use}." for column, use in clinical.uses.items()]
    if incomplete := clinical.incomplete_lines:
        shown = _first_few(incomplete)
        lines.append(f"Left out {len(incomplete)} row(s) with no name, age or survival, on line(s) {shown}.")
    if unmatched := [record.line for key, record in clinical.records.items() if key not in features.by_study]:
        shown = _first_few(unmatched)
        lines.append(f"Left out {len(unmatched)} row(s) whose name is not in the feature table, on line(s) {shown}.")
    if features.are_settings_assumed:
        lines.append("The feature table has no settings file beside it, so the default settings are assumed.")
    lines.append(
        f"{len(cohort)} patients are in both tables, of {len(clinical.records)} with an outcome and "
        f"{len(features.by_study)} with features: {cohort.died.sum()} died and {np.sum(~cohort.died)} are censored. "
        f"Their times run from {cohort.days.min():.0f} to {cohort.days.max():.0f} days."
    )
    return lines


def fit_own(cohort: Cohort, clinical: ClinicalTable, features: OwnFeatures, recipe: RecipeName, repeats: int) -> Fitted:
    """The model, with all that it needs to compute the same inputs for a new patient."""
    method = PAPER if recipe is RecipeName.PAPER else SHRUNKEN
    fitted = fit_cohort(method, cohort, repeats, f"your own ({recipe})", "your cohort")
    used = {fact_of(name) for name in fitted.model.scorer.inputs}
    model = replace(
        fitted.model,
        covariates={name: levels for name, levels in clinical.covariates.items() if name in used},
        needs_enhancement=_nearly_all_enhance(cohort, features),
    )
    if recipe is not RecipeName.VOLUMES:
        model = replace(model, image_inputs=ImageInputs.FEATURES, feature_settings=features.settings)
    card = replace(fitted.card, assumes="an adult like those of the model's own cohort", column_uses=clinical.uses)
    return replace(fitted, model=model, card=card)


def _first_few(lines: list[int]) -> str:
    return ", ".join(map(str, lines[:_LINES_SHOWN])) + (", ..." if len(lines) > _LINES_SHOWN else "")


def _check_outcomes(cohort: Cohort) -> None:
    if cohort.died.sum() < _LEAST_DEATHS:
        raise BratsError(
            f"{len(cohort)} patient(s) have both features and an outcome, {cohort.died.sum()} of whom died; at least "
            f"{_LEAST_DEATHS} deaths are needed. Check that both tables name the patients alike."
        )
    short = cohort.died_early.sum()
    long = cohort.lived_long.sum()
    if min(short, long) < FOLDS:
        raise BratsError(
            f"{short} patient(s) died within 300 days and {long} lived longer; at least {FOLDS} of each are needed. "
            "The times may be in another unit.",
            UNIT_CHOICE,
        )
    if np.ptp(cohort.values(AGE)) == 0:
        raise BratsError("Every patient has the same age, so there is no baseline to hold the model against.")


def _check_no_giveaway(cohort: Cohort, column: str) -> None:
    """An outcome under a heading that does not say so would make every score look excellent."""
    known = cohort[~np.isnan(cohort.values(column))]
    for outcome, values in (("survival time", known.days), ("status", known.died.astype(float))):
        if len(known) < _LEAST_VALUES_TO_JUDGE or np.ptp(values) == 0 or np.ptp(known.values(column)) == 0:
            continue
        if abs(stats.spearmanr(known.values(column), values).statistic) > _GIVEAWAY_CORRELATION:
            raise BratsError(
                f"The column '{fact_of(column)}' nearly repeats the {outcome}, so it cannot be known at diagnosis.",
                IGNORE,
            )


def _nearly_all_enhance(cohort: Cohort, features: OwnFeatures) -> bool:
    volumes = [region_ml(features.by_study[patient_key(name)], "et") for name in cohort.names]
    non_enhancing = sum(volume is not None and volume < _MEASURABLE_ML for volume in volumes)
    return non_enhancing < _NON_ENHANCING_SHARE * len(cohort)
