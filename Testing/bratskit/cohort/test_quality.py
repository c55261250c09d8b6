"""The expected Dice, on probabilities that are made by hand and on a hard real case."""

from dataclasses import replace

import numpy as np
import pytest

import bratskit
from bratskit import Region, Sequence
from bratskit.analysis.quality import DOUBTFUL_BELOW, Quality
from bratskit.cohort.row import Status, status_of
from bratskit.segmentation.probabilities import probability_image
from bratskit.spatial.geometry import Grid
from Testing.support.data import DATA, needs_data, unpacked
from training.cases import find_cases


def with_cubes(exam, edema, core):
    """An enhancing cube inside a cube of edema. Each has this probability in its upper part, and is sure below."""
    parts = np.zeros((3, 30, 30, 30), np.float32)
    parts[1, 2:28, 2:28, 2:28] = 1
    parts[1, 15:] *= edema
    inner = np.s_[10:20, 10:20, 10:20]
    parts[2][inner] = 1
    parts[2, 12:] *= core
    parts[1][inner] = 1 - parts[2][inner]
    return replace(exam, probabilities=probability_image(parts, Grid.of(exam.labels).cropped((slice(0, 30),) * 3)))


def test_doubt_lowers_the_region_that_it_is_about(exam):
    sure = with_cubes(exam, 1, 1).quality().by_region
    about_edema = with_cubes(exam, 0.6, 1).quality().by_region
    about_core = with_cubes(exam, 1, 0.6).quality().by_region
    assert min(sure.values()) > 0.95
    assert about_edema == pytest.approx(sure | {Region.WHOLE: about_edema[Region.WHOLE]})
    assert about_edema[Region.WHOLE] < 0.9
    assert about_core[Region.WHOLE] == pytest.approx(sure[Region.WHOLE])
    assert about_core[Region.CORE] < DOUBTFUL_BELOW


def test_a_tumor_that_leaves_the_scan_lowers_it_at_the_same_doubt(exam):
    exam = with_cubes(exam, 0.6, 1)

    def quality_when_cut(*sequences):
        return replace(exam, run=replace(exam.run, cut_by=sequences)).quality()

    assert quality_when_cut(*Sequence).expected_dice < exam.quality().expected_dice
    assert quality_when_cut(Sequence.FLAIR) == exam.quality()


def test_a_poor_core_is_not_ok_however_good_the_rest_is_until_it_is_reviewed(exam):
    quality = Quality({Region.WHOLE: 0.97, Region.CORE: 0.55, Region.ENHANCING: 0.94})
    assert quality.expected_dice == 0.82
    assert quality.sentence.endswith(
        "0.82 (whole tumor 0.97, core 0.55, enhancing tumor 0.94). Check the core closely."
    )
    assert status_of(exam, quality) is Status.CHECK
    assert status_of(exam.marked_reviewed(), quality) is Status.REVIEWED
    assert Quality({Region.WHOLE: 0.9}).sentence.endswith("(Dice): 0.90.")


def test_an_empty_mask_comes_first_and_one_from_elsewhere_has_no_quality(exam):
    empty = replace(exam, run=replace(exam.run, volumes_ml=dict.fromkeys(exam.run.volumes_ml, 0.0))).quality()
    assert (empty.expected_dice, empty.is_doubtful) == (0, True)
    assert replace(exam, probabilities=None).quality() is None


@needs_data
def test_a_real_case_whose_core_is_hard_is_marked_just_if_its_mask_is_poor(segmenter, tmp_path):
    unpacked([DATA / "dev" / "Brats18_TCIA01_425_1.npz"], tmp_path)
    (case,) = find_cases(tmp_path)
    exam = bratskit.Exam.from_segmentation(segmenter.segment(case.study()), keep_aligned=False)
    true_dice = bratskit.evaluate(exam.labels, case.truth())[Region.CORE].dice
    assert (exam.quality().by_region[Region.CORE] < DOUBTFUL_BELOW) == (true_dice < 0.7)
    assert (status_of(exam, exam.quality()) is Status.CHECK) == (true_dice < 0.7)
