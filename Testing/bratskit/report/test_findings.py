import datetime
import re
from dataclasses import replace

import pytest

from bratskit import Exam, Label, Patient, Region, Sequence
from bratskit.analysis.quality import Quality
from bratskit.analysis.treatment import Treatment
from bratskit.exam.reporting import report_of
from bratskit.report.blocks import Section, Table
from bratskit.report.course import Course
from bratskit.report.wording import volume_words
from Testing.support.reports import html_text, with_balls

pytestmark = pytest.mark.usefixtures("no_atlas")
HERE = (0, 0, 0)


def numbers_in(text):
    return [float(number) for number in re.findall(r"\d+\.\d", text)]


def test_the_findings_give_each_targets_side_and_size_and_the_volumes(two_lesions):
    report = two_lesions.report()
    location, first, second, total, volumes = report.findings
    assert "The atlas does not fit." in location
    assert first.startswith("Lesion 1 (left, enhancing) measures")
    assert second.startswith("Lesion 2 (right, enhancing) measures")
    assert numbers_in(first + second) == pytest.approx([24, 24, 16, 16], abs=1)
    assert f"is {report.measurements.sum_of_products_mm2:.0f} mm²" in total
    assert numbers_in(volumes) == pytest.approx([22.7, 9.4, 13.3], abs=0.2)
    assert report.impression[0].startswith("Enhancing tumor in 2 lesions. The largest (left) measures 24.")
    assert "With the surrounding edema or infiltration, the volume is 22." in report.impression[0]


def test_a_tumor_that_does_not_enhance_is_never_said_to_be_necrotic(exam):
    report = with_balls(exam, (Label.EDEMA, 15, HERE), (Label.NECROSIS, 8, HERE)).report()
    assert report.impression[0].startswith("Left-sided non-enhancing tumor of 30.")
    assert report.key_images[0].caption == "FLAIR, axial, lesion 1"
    text = html_text(report.html())
    assert "No enhancing tumor was outlined" in text
    assert "necrosis" not in text.lower()


def test_a_speck_of_enhancement_is_a_part_of_a_t2_flair_tumor_and_not_its_centre(exam):
    (impression,) = with_balls(exam, (Label.EDEMA, 15, HERE), (Label.ENHANCING, 4, HERE)).report().impression
    assert re.fullmatch(
        r"Left-sided mostly non-enhancing tumor of .* mm\. The volume is 14\.\d mL, of which 0\.3 mL enhances\.",
        impression,
    )


@pytest.mark.parametrize(("dice", "reviewed", "warns"), [(0.5, False, True), (0.5, True, False), (0.95, False, False)])
def test_a_doubtful_outline_is_warned_of_until_it_is_reviewed(two_lesions, monkeypatch, dice, reviewed, warns):
    monkeypatch.setattr(Exam, "quality", lambda _exam: Quality({Region.WHOLE: dice}))
    head = str((two_lesions.marked_reviewed() if reviewed else two_lesions).report().document.front[0])
    assert f"{dice:.2f} overlap with an expert's outline (Dice; 1 is perfect), before the edits" in head
    assert ("may well be wrong" in head) == warns


def test_a_thin_rim_is_measured_and_drawn_though_it_is_no_target(exam):
    report = with_balls(exam, (Label.ENHANCING, 15, HERE), (Label.NECROSIS, 12, HERE)).report()
    assert "It is not a RANO target, as its rim has no measurable nodule." in report.findings[1]
    assert "rim-enhancing tumor" in report.impression[0]
    assert report.key_images[0].caption.endswith("lesion 1")


def test_many_lesions_are_summed_up_and_the_table_says_what_it_leaves_out(exam):
    small = [(Label.ENHANCING, 3, (-10 * column - 20, 10 * row, 0)) for row in range(4) for column in range(3)]
    report = with_balls(exam, (Label.ENHANCING, 10, HERE), *small).report()
    assert "There are 12 more lesions, which are not targets. The largest is lesion 2" in report.findings[2]
    assert "Not listed: 3 smaller lesions." in html_text(report.html())


def test_what_the_reader_chose_and_what_the_scan_cut_off_stand_on_page_one(two_lesions):
    run = replace(two_lesions.run, cut_by=(Sequence.FLAIR,), warnings=("The FLAIR is short.",))
    report = replace(two_lesions, run=run).with_choices(basis="enhancing", targets=[2]).report()
    text = html_text(report.html())
    page_one = text[: text.index("Key images")]
    assert "The reader chose to measure enhancing lesions. The targets were chosen by hand." in page_one
    assert "The whole abnormality measures at least 22." in page_one
    assert "(left) measures at least 24." in page_one
    assert "The FLAIR is short." in page_one
    assert "edited by hand" in page_one


def test_what_the_sequences_cannot_show_is_not_called_absent(exam):
    no_t1ce = with_balls(exam, (Label.UNSPECIFIED, 15, HERE))
    report = replace(no_t1ce, run=replace(exam.run, segments=(Label.UNSPECIFIED,))).report()
    assert "enhancement was not assessed" in report.findings[-1]
    assert "non-enhancing" not in " ".join([*report.findings, *report.impression])
    no_flair = with_balls(exam, (Label.ENHANCING, 10, HERE))
    report = replace(no_flair, run=replace(exam.run, segments=(Label.NECROSIS, Label.ENHANCING))).report()
    assert "the extent of edema is not known" in report.findings[-1]


def test_an_empty_mask_or_a_cavity_alone_rules_nothing_out(exam):
    assert with_balls(exam).report().findings == ["No tumor was outlined."]
    report = with_balls(exam, (Label.CAVITY, 10, HERE)).report()
    assert re.fullmatch(r"The resection cavity measures 4\.[12] mL\.", report.findings[1])
    assert "This does not rule one out." in html_text(report.html())


def test_a_timeline_adds_its_verdict_and_keeps_its_lesion_numbers_everywhere(two_lesions):
    table = Section("Timeline", (Table(("Date", "Sum"), (("1 May 2024", "400 mm²"),)),))
    course = Course("1 May 2024", ("Lesion 7 is new.",), "Progressive disease.", (table,), {1: 3, 2: 7})
    report = report_of(replace(two_lesions, date=datetime.date(2024, 8, 2)), course=course)
    assert (report.findings[-1], report.impression[0]) == ("Lesion 7 is new.", "Progressive disease.")
    assert [image.caption[-1] for image in report.key_images[:2]] == ["3", "7"]
    text = html_text(report.html())
    assert "2 August 2024" in text
    assert "Compared with 1 May 2024" in text
    assert text.index("Key images") < text.index("Timeline") < text.index("3 left enhancing") < text.index("Methods")
    assert "Lesion 1" not in text


def test_a_new_lesion_is_named_once_in_the_impression(two_lesions):
    course = Course("1 May 2024", (), "Progression. New: lesion 2 (16 mm).", new_lesions=(2,), named_lesions=(2,))
    assert "is new" not in report_of(two_lesions, course=course).impression[1]
    assert "Lesions 1 and 2 are new" in report_of(two_lesions, course=replace(course, new_lesions=(2, 1))).impression[1]


def test_a_timelines_own_choices_are_not_put_down_to_the_reader(two_lesions):
    judged = two_lesions.with_choices(basis="enhancing", targets=[1])
    course = Course("1 May 2024", (), "")
    assert not re.search("reader|hand", " ".join(report_of(judged, course=course).findings))
    course = replace(course, are_targets_by_hand=True)
    assert "The targets were chosen by hand." in " ".join(report_of(judged, course=course).findings)


def test_after_surgery_small_lesions_are_pictured_and_no_quality_or_survival_is_promised(exam):
    small = [(Label.ENHANCING, radius, (-20 * step, 0, 0)) for step, radius in enumerate((4.2, 3.8, 3.4, 3))]
    exam = with_balls(exam, *small).with_work(treatment=Treatment(surgeries=(datetime.date(2024, 5, 3),)))
    exam = exam.with_patient(Patient(age=60))
    course = Course("1 May 2024", (), "", new_lesions=(4,))
    report = report_of(replace(exam, date=datetime.date(2024, 8, 2)), course=course)
    assert report.findings[1].startswith("There are 4 lesions, and none is measurable by RANO 2.0.")
    assert re.search(r"in 4 lesions\. .* Lesion 4 is new\. The volume is 0\.8 mL\.$", report.impression[0])
    assert [image.caption[-8:] for image in report.key_images[:2]] == ["lesion 1", "lesion 4"]
    text = html_text(report.html())
    assert "made for scans before surgery" in text
    assert "Dice" not in text
    assert "knows only scans from before surgery" in text
    before = replace(exam, date=datetime.date(2024, 5, 1))
    assert before.report().quality
    assert not report_of(before, course=replace(course, is_after_surgery=True)).quality


@pytest.mark.parametrize(("ml", "words"), [(22.096, "22.1 mL"), (0.004, "under 0.1 mL"), (0, "0.0 mL")])
def test_a_trace_is_not_rounded_to_nothing(ml, words):
    assert volume_words(ml) == words
