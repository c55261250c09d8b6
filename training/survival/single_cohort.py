"""Fitting and cross-validating a model on one cohort."""

import numpy as np

from training.survival.card import Card, ScoreTable, accuracy_in_words
from training.survival.cohort import Cohort
from training.survival.fitting import fit_model
from training.survival.outputs import Fitted
from training.survival.paper_split import score_paper_split
from training.survival.recipes import PAPER, Recipe
from training.survival.scoring import score
from training.survival.validation import cross_validate


def fit_cohort(recipe: Recipe, cohort: Cohort, repeats: int, name: str, cohorts: str) -> Fitted:
    """The card calls the model `name`, and its patients `cohorts`."""
    validation = cross_validate(recipe, cohort, repeats)
    scores = score(validation.as_recorded, cohort)
    columns = {"as recorded": scores}
    if not np.array_equal(validation.before_surgery.chance, validation.as_recorded.chance):
        columns["resection, MGMT and IDH unknown"] = score(validation.before_surgery, cohort)
    card = Card(
        name=name,
        cohorts=cohorts,
        n=len(cohort),
        deaths=int(cohort.died.sum()),
        repeats=repeats,
        accuracy_in_words=accuracy_in_words(scores, "patients of its own cohort, by cross-validation"),
        tables=[ScoreTable("Cross-validated", "Each patient is predicted by models that had not seen them.", columns)],
        paper_split=score_paper_split(cohort) if recipe is PAPER else {},
    )
    return Fitted(fit_model(recipe, cohort), card, cohort, validation.as_recorded)
