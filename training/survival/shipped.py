"""Fitting and scoring the two models that ship, from the public tables."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from bratskit.base.choices import Estimator
from bratskit.survival.image_inputs import ImageInputs
from training.cases import patient_of
from training.survival import public_cohorts
from training.survival.card import Card, ScoreTable, accuracy_in_words
from training.survival.cohort import Cohort
from training.survival.outputs import Fitted
from training.survival.recipes import PAPER, SHRUNKEN
from training.survival.scoring import score
from training.survival.single_cohort import fit_cohort
from training.survival.validation import Contenders, cross_validate

_WHO = "patients of the hospital that it was fitted on, judged before surgery and by cross-validation"
_LIMITS = "At other hospitals it could be tested only in part, and no gain over age is established"
_CROSS_VALIDATED = (
    "These are UPENN-GBM's patients, whose inputs are computed exactly as the product computes them. Before surgery, "
    "the resection, MGMT and IDH are unknown; the other column has whichever of them the table records. The kind of "
    "inputs was chosen by cross-validation in this cohort, which flatters these scores a little."
)
_LEFT_OUT = (
    "No other hospital's table has the shapes, so no column here is quite what the product runs. BraTS's volumes are "
    "exact, but its shapes are approximated from a table of whole parts, and it has no findings. Its patients from "
    "Penn are of the hospital that the model was fitted on, and some may be among its patients still, so only the "
    "first column is of other hospitals. BraTS was scored while the recipe was being chosen. The last two columns test "
    "only age, the findings and the whole volume: UCSF-PDGM's table has nothing else. There a biopsy counts as "
    "subtotal, as in UPENN-GBM."
)


def fit_pooled(tables: Path, repeats: int) -> Fitted:
    """The default model, fitted without those who may also be in BraTS."""
    features = public_cohorts.brats_features(tables)
    shapes = {patient: public_cohorts.brats_shapes(values) for patient, values in features.items()}
    brats = public_cohorts.brats_cohort(tables, shapes)
    everyone = public_cohorts.pooled_cohort(tables)
    is_shared = public_cohorts.may_be_in_brats(everyone, brats)
    cohort = everyone[~is_shared]

    validation = cross_validate(SHRUNKEN, cohort, repeats)
    before_surgery = validation.before_surgery[~cohort.is_auxiliary]
    cross_validated = {
        "before surgery": score(before_surgery, cohort.main),
        "findings as recorded": score(validation.as_recorded[~cohort.is_auxiliary], cohort.main),
    }
    final = Contenders.fit(SHRUNKEN, cohort)
    left_out = _hospitals_left_out(final, cohort, brats)
    card = Card(
        name=Estimator.POOLED,
        cohorts=(
            f"{len(cohort.main)} of UPENN-GBM (Bakas et al., CC BY 4.0) and {cohort.is_auxiliary.sum()} with grade 4 "
            f"tumors of UCSF-PDGM (Calabrese et al., CC BY 4.0). Another {is_shared.sum()} of UPENN-GBM were left "
            "out, since they may also be in BraTS. The curve and its calibration are UPENN-GBM's"
        ),
        n=len(cohort),
        deaths=int(cohort.died.sum()),
        repeats=repeats,
        accuracy_in_words=accuracy_in_words(cross_validated["before surgery"], _WHO, _LIMITS),
        tables=[ScoreTable("Cross-validated", _CROSS_VALIDATED, cross_validated), left_out],
    )
    return Fitted(replace(final.model, image_inputs=ImageInputs.SHAPES), card, cohort, before_surgery)


def _hospitals_left_out(final: Contenders, cohort: Cohort, brats: Cohort) -> ScoreTable:
    upenn = cohort.main
    ucsf = cohort[cohort.is_auxiliary]
    ucsf = replace(ucsf, is_auxiliary=np.zeros(len(ucsf), bool))
    not_penn = brats[~brats.named_like(public_cohorts.PENN_IN_BRATS)]
    trials = {
        "BraTS, other hospitals": (final, not_penn),
        "BraTS, with Penn's": (final, brats),
        "UCSF, fitted on UPENN": (Contenders.fit(SHRUNKEN, upenn), _with_biopsy_as_subtotal(ucsf)),
        "UPENN, fitted on UCSF": (Contenders.fit(SHRUNKEN, ucsf), upenn),
    }
    columns = {name: score(fit.predict(patients), patients) for name, (fit, patients) in trials.items()}
    return ScoreTable("Each hospital left out", _LEFT_OUT, columns)


def _with_biopsy_as_subtotal(cohort: Cohort) -> Cohort:
    """UPENN-GBM records only whether over 90% was resected, so a model of it alone knows no biopsy."""
    rows = cohort.rows.copy()
    rows[:, cohort.columns.index("resection=str")] += cohort.values("resection=biopsy")
    return replace(cohort, rows=rows)


def paper_cohort(tables: Path, held_out: Collection[str]) -> Cohort:
    """BraTS 2017 with its radiomics, less the patients that are `held_out`, as `patient_of` names them."""
    features = public_cohorts.brats_features(tables)
    kept = {name: values for name, values in features.items() if patient_of(name) not in held_out}
    return public_cohorts.brats_cohort(tables, kept)


def fit_paper(tables: Path, repeats: int, held_out: Collection[str]) -> Fitted:
    """Baid et al.'s model."""
    cohorts = "BraTS 2017 (Menze et al.; Bakas et al.), through K. Wahid's pyradiomics tables"
    if held_out:
        cohorts += ", less those among the labelled cases below"
    fitted = fit_cohort(PAPER, paper_cohort(tables, held_out), repeats, Estimator.PAPER, cohorts)
    return replace(fitted, model=replace(fitted.model, image_inputs=ImageInputs.BRATS_TABLE))
