import datetime
from dataclasses import replace

import pytest
import SimpleITK as sitk

import bratskit
from bratskit import BratsError, Label
from bratskit.exam.signing import reading_of, signed
from bratskit.report.course import Course
from Testing.support.reports import html_text

DAY = datetime.date(2024, 3, 6)
PLAN = bratskit.Plan(entry=(50, -20, 60), target=(29, -20, 12))


@pytest.fixture(scope="module")
def signed_exam(two_lesions):
    return two_lesions.with_impression("Two foci.\n\n  Biopsy   advised.\x00").signed("Dr Reader", DAY)


def without_edema(exam):
    return replace(exam, labels=sitk.ChangeLabel(exam.labels, {int(Label.EDEMA): 0}))


@pytest.mark.parametrize(
    ("change", "impression_lapses"),
    [
        (without_edema, True),
        (lambda exam: exam.with_choices(plane="coronal"), True),
        (lambda exam: exam.with_choices(basis="flair"), True),
        (lambda exam: exam.with_choices(targets=[1]), True),
        (lambda exam: replace(exam, date=datetime.date(2024, 1, 1)), True),
        (lambda exam: exam.with_impression("One focus."), False),
        (lambda exam: exam.with_impression(""), False),
        (lambda exam: exam.with_work(plan=PLAN), False),
        (lambda exam: exam.with_work(margin=bratskit.Margin()), False),
        (lambda exam: exam.with_patient(bratskit.Patient(age=61)), False),
    ],
)
def test_any_change_ends_the_signature_and_one_to_the_findings_the_impression_too(
    signed_exam, change, impression_lapses
):
    reading = reading_of(change(signed_exam))
    assert (reading.signature, reading.is_signature_outdated) == (None, True)
    assert reading.is_impression_outdated == impression_lapses


def test_a_signature_covers_a_verdict_only_if_it_was_given_for_it(two_lesions):
    stable = Course("1 May 2024", (), "Stable disease.")
    assert not reading_of(two_lesions.signed("Dr Reader"), stable).signature
    exam = signed(two_lesions, "Dr Reader", DAY, stable)
    assert reading_of(exam, stable).signature.date == DAY
    assert not reading_of(exam, replace(stable, impression="Progressive disease.")).signature


def test_a_signature_does_not_cover_another_survival_model(two_lesions, no_atlas):
    exam = two_lesions.with_patient(bratskit.Patient(age=61)).signed("Dr Reader")
    assert exam.report(estimator="pooled").reading.signature
    assert not exam.report(estimator="paper").reading.signature


def test_both_survive_a_folder_a_review_and_another_order_of_axes(signed_exam, tmp_path):
    bratskit.save_result(replace(signed_exam, sequences={}).marked_reviewed(), tmp_path)
    reopened = bratskit.load_result(tmp_path)
    for exam in (reopened, replace(reopened, labels=sitk.DICOMOrient(reopened.labels, "RPS"))):
        reading = reading_of(exam)
        assert (reading.impression, reading.signature.reader) == ("Two foci.\nBiopsy advised.", "Dr Reader")


def test_a_report_leaves_out_what_has_lapsed_says_so_and_loses_nothing(signed_exam, no_atlas):
    assert "Biopsy advised. Signed by Dr Reader on 6 March 2024." in html_text(signed_exam.report().html())
    edited = without_edema(signed_exam)
    text = html_text(edited.report().html())
    assert not any(words in text for words in ("Biopsy", "Dr Reader"))
    assert all(words in text for words in ("written for other findings", "changed since it was signed", "draft"))
    with pytest.raises(BratsError, match=r"other findings.*Biopsy advised"):
        edited.signed("Dr Reader")
    assert reading_of(edited.with_impression(edited.work.impression.text).signed("Dr Reader")).signature
    assert reading_of(replace(edited, labels=signed_exam.labels)).signature


def test_a_signature_needs_a_name_and_a_day_after_the_exam(two_lesions):
    for name in (" ", "x" * 65):
        with pytest.raises(BratsError, match="reader's name"):
            two_lesions.signed(name)
    with pytest.raises(BratsError, match="before its exam"):
        replace(two_lesions, date=DAY).signed("Dr Reader", datetime.date(2024, 3, 5))
    with pytest.raises(BratsError, match="10000 characters"):
        two_lesions.with_impression("x" * 10_001)
