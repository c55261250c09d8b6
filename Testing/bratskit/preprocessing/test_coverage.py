"""Sequences that show only a part of the brain."""

import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit import Study, prepare
from bratskit.preprocessing.cuts import sequences_that_cut
from bratskit.preprocessing.network_input import network_input
from bratskit.preprocessing.normalisation import Normalisation
from bratskit.spatial.geometry import Grid
from Testing.support.data import DATA, REAL_CASE, needs_data
from Testing.support.studies import array, mapped, whole_dice

# The synthetic tumor and its edema span slices 39 to 72 of 95.
THROUGH_TUMOR = 56
BELOW_TUMOR = 20


def whole_ml(result):
    return result.summary()["volumes_ml"]["whole"]


def emptied_above(image, first_empty):
    voxels = array(image)
    voxels[first_empty:] = 0
    return Grid.of(image).image(voxels)


@pytest.fixture(scope="module")
def raw_images():
    return bratskit.load_study(DATA / "raw" / "TCGA-FG-6692").images


def test_a_t1ce_that_ends_within_the_tumor_is_extended_and_named(segmenter, images, clean):
    t1ce = images["t1ce"][:, :, :THROUGH_TUMOR]
    result = segmenter.segment(Study(images | {"t1ce": t1ce}))
    assert result.prepared.brain_ml == pytest.approx(clean.prepared.brain_ml, rel=0.02)
    assert result.labels.GetDepth() > t1ce.GetDepth()
    assert Grid.of(result.labels).contains_lattice(Grid.of(t1ce))
    assert whole_dice(result.labels, clean.labels) > 0.85
    assert bratskit.Exam.from_segmentation(result).run.cut_by == ("t1ce",)
    assert "lower bounds" in result.summary()["warnings"][0]


def test_a_tumor_that_every_sequence_cuts_is_known_to_be_cut(segmenter, images):
    result = segmenter.segment(Study({sequence: image[:, :, :THROUGH_TUMOR] for sequence, image in images.items()}))
    assert result.cut_by == tuple(images)


def test_a_cut_far_from_the_tumor_withholds_nothing(segmenter, images, clean):
    result = segmenter.segment(Study(images | {"t1ce": images["t1ce"][:, :, BELOW_TUMOR:]}))
    assert result.cut_by == ()
    assert Grid.of(result.labels).matches(Grid.of(images["t1ce"][:, :, BELOW_TUMOR:]))
    assert whole_dice(result.labels, clean.labels) > 0.95


def test_a_speck_at_the_edge_is_no_cut_unless_it_is_all_the_tumor(images):
    prepared = prepare(Study({sequence: image[:, :, BELOW_TUMOR:] for sequence, image in images.items()}))
    tumor = np.zeros(prepared.grid.shape, bool)
    tumor[:4, 50:55, 40:45] = True
    assert sequences_that_cut(tumor, prepared) == tuple(images)
    tumor[20:50, 40:70, 30:60] = True
    assert sequences_that_cut(tumor, prepared) == ()
    tumor[:4, 50:60, 40:50] = True
    assert sequences_that_cut(tumor, prepared) == tuple(images)


@pytest.mark.parametrize("cut", [lambda image, end: image[:, :, :end], emptied_above], ids=["cropped", "emptied"])
def test_half_a_flair_is_normalised_over_what_it_shows(images, cut):
    prepared = prepare(Study(images | {"flair": cut(images["flair"], THROUGH_TUMOR)}))
    covered = prepared.covered("flair")
    brain = array(images["t1"]) > 0
    assert prepared.covered_share("flair") == pytest.approx(brain[:THROUGH_TUMOR].sum() / brain.sum(), abs=0.01)
    flair = network_input(prepared, Normalisation.VOLUME)[0]
    assert (flair[covered].mean(), flair[covered].std()) == pytest.approx((0, 1), abs=1e-3)
    assert not flair[~covered].any()
    assert any(warning.startswith("The FLAIR covers only") for warning in prepared.warnings)


def test_black_fluid_is_no_gap(images):
    flair = mapped({"flair": images["flair"]}, lambda voxels: np.where(voxels < 200, 0, voxels))
    assert prepare(Study(images | flair)).covered_share("flair") > 0.97


@needs_data
def test_a_real_t1ce_without_the_top_of_the_head(segmenter, raw_images):
    result = segmenter.segment(Study(raw_images | {"t1ce": raw_images["t1ce"][:, :, :20]}))
    assert whole_ml(result) == pytest.approx(26, rel=0.25)
    assert "t1ce" in result.cut_by


@needs_data
def test_a_real_t1ce_of_the_upper_brain_only(segmenter):
    images = bratskit.load_study(REAL_CASE).images
    result = segmenter.segment(Study(images | {"t1ce": images["t1ce"][:, :, 94:]}))
    assert whole_dice(result.labels, sitk.ReadImage(next(REAL_CASE.glob("*_seg.nii.gz")))) > 0.8
    assert result.cut_by == ("t1ce",)


@needs_data
def test_half_a_real_flair_is_no_worse_than_none(segmenter, raw_images):
    without = {sequence: image for sequence, image in raw_images.items() if sequence != "flair"}
    half = segmenter.segment(Study(without | {"flair": raw_images["flair"][:, :, :13]}))
    assert whole_ml(half) > 0.9 * whole_ml(segmenter.segment(Study(without)))
