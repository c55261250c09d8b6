from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import BratsError, Label, Sequence, Timeline, assess_resection
from bratskit.base.choices import Basis
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.spatial.overlap import dice
from bratskit.timeline.resection import resect_class
from Testing.support.courses import ball, flair, scanned_with
from Testing.support.studies import array

EDGE = (18, 5, 5)
SURGERY = "2024-01-10"


@pytest.mark.parametrize(
    ("enhancing_ml", "non_enhancing_ml", "expected"),
    [
        (0, 5, "1"),
        (0, 5.1, "2A"),
        (0.05, 0, "2B"),
        (1, 0, "2B"),
        (1.1, 0, "3A"),
        (5, 0, "3A"),
        (5.1, 0, "3B"),
        (20, 0, "4"),
    ],
)
def test_the_classes(enhancing_ml, non_enhancing_ml, expected):
    assert resect_class(20, enhancing_ml, non_enhancing_ml) == expected


@pytest.fixture(scope="module")
def before(head):
    return scanned_with(head, flair(38), ball(30))


def test_the_cavity_is_proposed_and_is_no_residual_tumor(head, before):
    truth = scanned_with(head, flair(32), ball(30, label=Label.CAVITY), ball(14, EDGE))
    after = replace(truth, labels=sitk.ChangeLabel(truth.labels, {6: 1}))
    found = assess_resection(before, after)
    assert found.resect_class == "3A"
    assert found.enhancing.resected_percent == pytest.approx(100 * (1 - (14 / 30) ** 3), abs=1)
    accepted = found.accepted(after)
    assert dice(array(accepted.labels) == 6, array(truth.labels) == 6) > 0.9
    settled = assess_resection(before, accepted)
    assert settled.non_enhancing == found.non_enhancing
    assert settled.cavity_ml == pytest.approx(found.proposed_cavity_ml)


def test_the_necrosis_of_a_tumor_that_was_only_biopsied_is_no_cavity(head):
    ring = scanned_with(head, flair(38), ball(30), ball(20, label=Label.NECROSIS))
    found = assess_resection(ring, ring)
    assert (found.resect_class, found.proposal, found.non_enhancing.resected_percent) == ("4", None, 0)


def test_blood_that_is_bright_before_contrast_is_not_enhancement(head, before):
    after = scanned_with(head, ball(30, label=Label.CAVITY), ball(14, EDGE))
    plain = array(after.sequences[Sequence.T1])
    plain[array(labels_on(after.labels, Grid.of(after.brain))) == Label.ENHANCING] = 2 * np.median(plain[plain > 0])
    bleeding = replace(after, sequences=after.sequences | {Sequence.T1: Grid.of(after.brain).image(plain)})
    assert assess_resection(before, after).blood_ml == 0
    found = assess_resection(before, bleeding)
    assert (found.resect_class, found.enhancing.left_ml) == ("1", 0)
    assert found.accepted(bleeding).volumes_ml["enhancing"] == 0

    cleared = scanned_with(head, ball(30, label=Label.CAVITY))
    timeline = Timeline([before, bleeding, cleared], dates=["2024-01-08", "2024-01-11", "2024-03-01"], surgery=SURGERY)
    assert timeline.visits[1].volume_ml(Basis.ENHANCING) == 0
    assert timeline.latest.verdict.title == "Stable disease"
    assert timeline.resections[1].blood_ml == found.blood_ml
    assert timeline.exams[1].labels is bleeding.labels


def test_no_class_is_given_where_it_would_mislead(head, before):
    after = scanned_with(head, ball(30, label=Label.CAVITY))
    late = Timeline([before, after], dates=["2024-01-08", "2024-06-01"], surgery=SURGERY)
    assert (late.resections[1].resect_class, late.resections[1].enhancing.resected_percent) == (None, None)
    assert "resected" not in " ".join(late.course().findings)
    assert (
        assess_resection(before, replace(after, run=replace(after.run, cut_by=(Sequence.T1CE,)))).resect_class is None
    )
    low_grade = assess_resection(scanned_with(head, flair(30)), scanned_with(head, flair(15)))
    assert low_grade.resect_class is None
    assert low_grade.non_enhancing.resected_percent == pytest.approx(87.5, abs=1)
    with pytest.raises(BratsError, match="wrong order"):
        assess_resection(*reversed(late.exams))
