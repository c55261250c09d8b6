"""The shipped survival models against the public tables that they were fitted on."""

import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit.base.choices import Estimator
from bratskit.survival.image_inputs import brats_table_inputs, volume_inputs
from bratskit.survival.model import load_model
from bratskit.survival.shapes import shape_inputs
from Testing.support.data import DATA, REAL_CASE, needs_data
from training.cases import patient_of
from training.survival import public_cohorts, shipped
from training.survival.fitting import fit_model
from training.survival.recipes import SHRUNKEN

pytestmark = needs_data
TABLES = DATA / "survival"


def our_inputs(pack):
    mask = sitk.GetImageFromArray(np.load(pack)["labels"])
    return volume_inputs(bratskit.volumes_ml(mask)) | shape_inputs(mask)


@pytest.fixture(scope="module")
def brats_features():
    return public_cohorts.brats_features(TABLES)


@pytest.fixture(scope="module")
def brats_shapes(brats_features):
    return {name: public_cohorts.brats_shapes(values) for name, values in brats_features.items()}


def test_our_features_are_those_of_the_brats_table_on_the_same_images(brats_features):
    mask = bratskit.load_mask(next(REAL_CASE.glob("*seg*")))
    ours = brats_table_inputs(bratskit.prepare(bratskit.load_study(REAL_CASE)).images(), mask)
    assert ours == pytest.approx(brats_features["brats17_tcia_201_1"], rel=1e-4)


def test_our_volumes_and_shapes_are_those_of_the_upenn_and_ucsf_tables():
    upenn = public_cohorts.upenn_shapes(TABLES)["upenn-gbm-00003_11"]
    assert our_inputs(DATA / "train" / "UPENN-GBM-00003_11.npz") == pytest.approx(upenn, rel=1e-4)
    ucsf = public_cohorts.ucsf_volumes(TABLES)["ucsf-pdgm-004"]["whole_volume"]
    assert our_inputs(DATA / "train" / "UCSF-PDGM-0004.npz")["whole_volume"] == pytest.approx(ucsf, rel=1e-4)


def test_the_brats_table_gives_our_volumes_and_nearly_our_chance(brats_shapes):
    table = {patient_of(name): values for name, values in brats_shapes.items()}
    model = load_model(Estimator.POOLED)
    gaps = []
    for pack in [path for path in DATA.glob("*/*.npz") if patient_of(path.stem) in table]:
        ours = our_inputs(pack)
        theirs = table[patient_of(pack.stem)]
        for name in ("whole_volume", "enhancing_volume", "necrosis_volume", "edema_volume"):
            assert ours[name] == pytest.approx(theirs[name], abs=1e-3), pack.stem
        rows = [[(inputs | {"age": 60}).get(name, np.nan) for name in model.scorer.inputs] for inputs in (ours, theirs)]
        gaps.append(np.ptp(model.curves(np.array(rows)).probability_long))
    print(f"{len(gaps)} patients: the chance differs by a median of {np.median(gaps):.3f}, at most {max(gaps):.3f}")
    assert len(gaps) >= 29
    assert np.median(gaps) < 0.025


def test_the_pooled_model_is_fitted_without_those_who_may_be_in_brats(brats_shapes):
    everyone = public_cohorts.pooled_cohort(TABLES)
    brats = public_cohorts.brats_cohort(TABLES, brats_shapes)
    cohort = everyone[~public_cohorts.may_be_in_brats(everyone, brats)]
    assert len(everyone) - len(cohort) >= 55
    model = load_model(Estimator.POOLED)
    assert model.card["n"] == len(cohort)
    rows = cohort.inputs(model.scorer.inputs)
    refitted = fit_model(SHRUNKEN, cohort).curves(rows).probability_long
    assert np.abs(refitted - model.curves(rows).probability_long).mean() < 0.01


def test_the_papers_model_is_fitted_on_no_held_out_case():
    cohort = shipped.paper_cohort(TABLES, {patient_of(path.stem) for path in DATA.glob("dev/*.npz")})
    card = load_model(Estimator.PAPER).card
    assert card["n"] == len(cohort) == 150 - 7
    assert card["mask_shift"]["fitted_on"] == 0
