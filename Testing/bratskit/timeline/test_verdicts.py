"""The right category, or none, in each kind of case."""

from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import Label, Patient, Sequence, Timeline, compare
from bratskit.analysis.measuring_choices import HandDiameter, MeasuringChoices
from bratskit.base.choices import Basis, DiameterKind, Plane
from bratskit.spatial.geometry import Grid
from Testing.support.courses import A, B, C, ball, flair, scanned_with, with_balls

STRAY_VOXEL = ball(1.8, B)
RIM = [ball(30), ball(25, label=Label.NECROSIS)]
LEFT, RIGHT, BETWEEN = (18, -22, 5), (18, 2, 5), (18, -10, 5)
CASES = {
    "a small lesion outgrows the target": ([ball(30), ball(8, B)], [ball(20), ball(34, B)], "progression"),
    "a lesion where there was a stray voxel": ([ball(30), STRAY_VOXEL], [ball(30), ball(24, B)], "progression"),
    "a small one where there was a stray voxel": ([ball(36), STRAY_VOXEL], [ball(30), ball(12, B)], "progression"),
    "a FLAIR lesion with a speck doubles": ([flair(30), ball(6)], [flair(42), ball(6)], "progression"),
    "9 mm to 11": ([ball(9)], [ball(11)], "stable"),
    "9 mm to 15": ([ball(9)], [ball(15)], "progression"),
    "FLAIR shrinks by 41%": ([flair(40)], [flair(30.7)], "minor response"),
    "enhancement shrinks by 41%": ([ball(40)], [ball(30.7)], "stable"),
    "FLAIR shrinks by 60%": ([flair(40)], [flair(25)], "partial response"),
    "a small lesion grows beside a large target": ([ball(40), ball(6, B)], [ball(40), ball(13, B)], "stable"),
    "nothing measurable goes": ([ball(8)], [], "stable"),
    "a target goes": ([flair(40), ball(20)], [flair(40)], "complete response"),
    "a target goes, and a new dot comes": ([ball(20)], [ball(5, B)], "partial response"),
    "a glioblastoma's edema doubles": ([flair(30), ball(20)], [flair(45), ball(20)], "stable"),
    "a FLAIR lesion begins to enhance": ([flair(40)], [flair(30), ball(13)], "progression"),
    "its speck becomes a nodule": ([flair(40), ball(6)], [flair(40), ball(14)], "progression"),
    "its speck barely grows": ([flair(40), ball(9)], [flair(40), ball(11)], "stable"),
    "a rim shrinks": (RIM, [ball(16), ball(11, label=Label.NECROSIS)], "stable"),
    "a rim grows": (RIM, [ball(38), ball(33, label=Label.NECROSIS)], "progression"),
    "a nodule appears 4 mm from the target": ([ball(30)], [ball(30), ball(12, (18, 15, 5))], "progression"),
    "two targets touch": (
        [ball(20, LEFT), ball(20, RIGHT)],
        [ball(20, LEFT), ball(20, RIGHT), ball(8, BETWEEN)],
        "stable",
    ),
    "a target splits": (
        [ball(20, LEFT), ball(20, RIGHT), ball(8, BETWEEN)],
        [ball(19, LEFT), ball(19, RIGHT)],
        "stable",
    ),
    "no tumor twice": ([], [], "stable"),
    "a first lesion": ([], [ball(14)], "progression"),
}


def titles(*exams, **options):
    return [visit.verdict.title for visit in Timeline(exams, **options).visits]


@pytest.mark.parametrize(("before", "after", "category"), CASES.values(), ids=CASES)
def test_the_category(head, before, after, category):
    assert compare(with_balls(head, *before), with_balls(head, *after))["rano"]["by_diameters"] == category


@pytest.mark.parametrize("name", list(CASES)[:6])
def test_volume_agrees(head, name):
    before, after, category = CASES[name]
    assert compare(with_balls(head, *before), with_balls(head, *after))["rano"]["by_volume"] == category


@pytest.mark.parametrize(("new_mm", "named"), [(14, (2,)), (5, ())])
def test_a_verdict_knows_the_lesions_that_its_reason_names(head, new_mm, named):
    exams = [with_balls(head, ball(30)), with_balls(head, ball(30), ball(new_mm, B))]
    verdict = Timeline(exams).latest.verdict
    assert verdict.named_lesions == named
    assert ("lesion 2" in verdict.reason) is bool(named)


def test_an_exam_against_itself_has_not_changed(head):
    exam = head.with_choices(targets=[1]).marked_reviewed()
    found = compare(exam, exam)
    assert [change["percent"] for change in found["from_baseline"].values()] == [0, 0]
    assert found["exams"]["followup"]["sum_of_products_mm2"] == exam.measure().sum_of_products_mm2 > 0


def cut_above(exam, z_mm):
    """As a mask from elsewhere on a slab, of which no record says that it was cut."""

    def cut(image):
        grid = Grid.of(image)
        voxels = sitk.GetArrayFromImage(image)
        voxels[round(grid.indices(np.array([0, 0, z_mm]))[2]) :] = 0
        return grid.image(voxels)

    return replace(exam, labels=cut(exam.labels), anatomy=cut(exam.anatomy)).marked_reviewed()


def test_an_exam_that_does_not_cover_the_disease_is_not_evaluable_and_no_nadir(head):
    whole = with_balls(head, ball(30))
    recorded = replace(with_balls(head, ball(15)), run=replace(head.run, cut_by=(Sequence.T1CE,)))
    for partial in (cut_above(whole, -2), recorded):
        assert titles(whole, partial, whole) == ["Baseline", "Not evaluable", "Stable disease"]
        assert titles(partial, whole, whole)[1:] == ["Not evaluable", "Stable disease"]
        assert compare(partial, whole)["rano"] == dict.fromkeys(("by_diameters", "by_volume"), "not evaluable")


def test_a_cut_matters_only_in_the_sequence_that_is_measured(head):
    whole = with_balls(head, flair(40), ball(20))
    short_flair = replace(whole, run=replace(head.run, cut_by=(Sequence.FLAIR,)))
    assert titles(whole, short_flair)[1] == "Stable disease"
    assert titles(whole, short_flair, basis="flair")[1] == "Not evaluable"


def test_fewer_sequences_give_no_false_response(head):
    def flair_only(diameter_mm):
        exam = with_balls(head, ball(diameter_mm, label=Label.UNSPECIFIED))
        return replace(exam, run=replace(exam.run, segments=(Label.UNSPECIFIED,)))

    def t1ce_only(*balls):
        return replace(with_balls(head, *balls), run=replace(head.run, segments=(Label.NECROSIS, Label.ENHANCING)))

    glioblastoma = with_balls(head, flair(40), ball(20))
    assert titles(glioblastoma, flair_only(40))[1] == "Not evaluable"
    assert compare(glioblastoma, flair_only(40))["from_baseline"]["volume_ml"] is None
    assert titles(flair_only(40), glioblastoma)[1] == "Not evaluable"
    assert titles(flair_only(40), glioblastoma, basis="flair")[1] == "Stable disease"
    assert titles(with_balls(head, flair(40)), t1ce_only())[1] == "Not evaluable"
    assert titles(glioblastoma, t1ce_only(ball(20)))[1] == "Stable disease"
    assert titles(with_balls(head, flair(40)), flair_only(25))[1] == "Partial response"


def test_a_resection_that_nobody_marked_gets_no_category_until_the_reader_denies_it(head):
    before = scanned_with(head, flair(40), ball(30))
    after = scanned_with(head, flair(36), ball(30, label=Label.CAVITY), ball(12, (18, 5, 5)))
    unlabelled = replace(after, labels=sitk.ChangeLabel(after.labels, {6: 1})).marked_reviewed()
    for exam in (after, unlabelled):
        assert titles(before, exam)[1] == "No response category"
        assert compare(before, exam)["rano"] is None
    assert titles(before, unlabelled, no_other_surgery=True)[1] == "Partial response"
    assert titles(before, scanned_with(head, flair(36), ball(12)))[1] == "Partial response"


def test_a_resected_glioblastoma_is_not_judged_by_its_edema(head):
    exams = [with_balls(head, flair(40), ball(20)), with_balls(head, flair(25)), with_balls(head, flair(45))]
    dates = ["2024-01-08", "2024-01-11", "2024-03-01"]
    assert titles(*exams, dates=dates, surgery="2024-01-10")[1:] == ["No response category", "Stable disease"]
    assert titles(*exams[1:])[1] == "Progression"
    assert titles(exams[1].with_patient(Patient(idh="wildtype")), exams[2])[1] == "Stable disease"


def test_no_category_reaches_across_the_day_of_surgery(head):
    exams = [with_balls(head, ball(size)) for size in (30, 14, 14)]
    found = titles(*exams, dates=["2024-01-08", "2024-01-10", "2024-02-01"], surgery="2024-01-10")
    assert found[1:] == ["No response category"] * 2


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ((26,), ["Progression, preliminary"]),
        ((26, 30), ["Progression, confirmed", "Progression"]),
        ((26, 20), ["Progression, not confirmed", "Stable disease"]),
        ((13, 20), ["Partial response, not confirmed", "Progression"]),
    ],
)
def test_radiotherapy_sets_the_baseline_and_early_findings_wait_for_confirmation(head, sizes, expected):
    exams = [with_balls(head, ball(size)) for size in (12, 20, *sizes)]
    dates = ["2024-01-12", "2024-04-15", "2024-05-20", "2024-07-15"][: len(exams)]
    assert titles(*exams, dates=dates, radiotherapy_end="2024-03-20") == ["Baseline", "Baseline", *expected]


def test_the_readers_targets_are_compared_whichever_exam_they_were_chosen_on(head):
    before = with_balls(head, ball(30), ball(24, B))
    after = with_balls(head, ball(30), ball(12, B))
    assert titles(before, after)[1] == "Stable disease"
    assert titles(before.with_choices(targets=[2]), after)[1] == "Partial response"
    assert titles(before, after.with_choices(targets=[2]))[1] == "Partial response"
    differing = compare(before.with_choices(targets=[1]), after.with_choices(targets=[2]))
    assert differing["rano"]["by_diameters"] == "stable"
    assert any("give way" in note for note in differing["notes"])


def test_diameters_set_by_hand_are_compared(head):
    exam = with_balls(head, ball(20))
    line = HandDiameter(DiameterKind.LONG, ((18, -25, 5), (18, 5, 5)), Plane.AXIAL, Basis.ENHANCING)
    longer = exam.with_work(measuring=MeasuringChoices(diameters=(line,)))
    assert compare(exam, longer)["rano"] == {"by_diameters": "progression", "by_volume": "stable"}


def test_in_a_mixed_tumor_the_worse_kind_decides(head):
    before = with_balls(head, flair(30), ball(20))
    assert titles(before, with_balls(head, flair(40), ball(12)), basis="both")[1] == "Progression"
    assert titles(before, with_balls(head, flair(23), ball(12)), basis="both")[1] == "Minor response"
    assert titles(before.with_choices(basis="flair"), with_balls(head, flair(23), ball(22)))[1] == "Minor response"


def test_a_lesion_that_creeps_is_judged_against_its_smallest_size(head):
    assert titles(*(with_balls(head, ball(size)) for size in (8, 11, 15)))[1:] == ["Stable disease", "Progression"]
    appearing = [with_balls(head, ball(36), ball(size, C)) for size in (0, 7, 12)]
    assert titles(*appearing)[1:] == ["Stable disease", "Progression"]


def test_a_target_that_merges_with_another_lesion_is_compared_with_both(head):
    apart = [ball(20, LEFT), ball(18, RIGHT)]
    before = with_balls(head, *apart).with_choices(targets=[1])
    assert titles(before, with_balls(head, *apart, ball(8, A)))[1] == "Stable disease"


def test_an_unreviewed_mask_since_the_baseline_withholds_the_category(head):
    exam = with_balls(head, ball(20))
    assert titles(exam, exam, exam.with_work(reviewed_mask=None), exam)[1:] == [
        "Stable disease",
        *["No response category"] * 2,
    ]
