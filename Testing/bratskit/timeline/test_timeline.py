import datetime
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import bratskit
from bratskit import BratsError, Timeline
from bratskit.exam.signing import reading_of
from bratskit.storage.timeline_folder import results_in
from bratskit.timeline.change_map import Difference
from bratskit.timeline.reporting import course_in_words
from bratskit.timeline.wording import lesion_table
from Testing.support.courses import B, ball, saved_course, with_balls
from Testing.support.data import DATA, needs_data, unpacked
from Testing.support.studies import array, command, refusal

FRONT, BACK = (18, -22, 5), (18, 2, 5)


def test_lesions_keep_their_numbers_through_growth_merging_and_splitting(head):
    exams = [
        with_balls(head, ball(18, FRONT), ball(12, BACK)),
        with_balls(head, ball(12, FRONT), ball(20, BACK), ball(22, B)),
        with_balls(head, ball(26, FRONT), ball(26, BACK)),
        with_balls(head, ball(12, FRONT), ball(16, BACK), ball(8, B)),
        with_balls(head, ball(5, (18, -3, 5)), ball(6, (18, 7, 5))),
    ]
    visits = Timeline(exams).visits
    numbers = [[sorted(found.numbers) for found in visit.lesions] for visit in visits]
    assert numbers == [[[1], [2]], [[3], [2], [1]], [[1, 2]], [[2], [1], [3]], [[2], [2]]]
    second = lesion_table(visits).rows[1]
    assert second[3] == "merged with 1"
    assert " + " in second[5]


def test_dates_set_the_order_the_nadir_and_the_growth_rate(head):
    sizes = {"2024-07-01": 20 * 2 ** (1 / 3), "2024-01-01": 30, "2024-05-02": 20, "2024-03-01": 25}
    timeline = Timeline([with_balls(head, ball(size)) for size in sizes.values()], dates=list(sizes))
    assert timeline.order == [1, 3, 2, 0]
    assert timeline.nadir.exam.date == datetime.date(2024, 5, 2)
    assert timeline.latest.verdict.category == "progression"
    assert "above the nadir (2 May 2024)" in timeline.latest.verdict.reason
    growth = timeline.latest.growth
    assert (growth.doubling_days, growth.ml_per_month) == pytest.approx((60, 4.19 / 1.97), rel=0.04)


def test_the_map_shows_what_grew_and_what_shrank_wherever_the_head_lay(head):
    motion = np.eye(4)
    motion[:3, 3] = (7, -12, 30)
    exams = [with_balls(head, ball(20), ball(16, B)).moved(motion), with_balls(head, ball(26), ball(10, B))]
    counts = np.bincount(array(Timeline(exams).change_map()).ravel())
    expected = np.pi / 6 * np.array([26**3 - 20**3, 16**3 - 10**3, 20**3 + 10**3])
    assert counts[list(Difference)] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dates": ["2024-01-01"]}, "3 exams and 1 dates"),
        ({"dates": ["03/04/2024", None, None]}, "YYYY-MM-DD"),
        ({"dates": ["2024-05-01", None, "2024-01-01"]}, "order must be right"),
        ({"surgery": "2024-01-01"}, "Exam 1 has no date"),
    ],
)
def test_dates_that_leave_the_order_in_doubt_are_refused(head, options, message):
    with pytest.raises(BratsError, match=message):
        Timeline([head] * 3, **options)


def test_the_command_keeps_dates_and_marks_and_any_two_exams_then_know_them(head, tmp_path):
    folders = [tmp_path / name for name in "abc"]
    for folder, size in zip(folders, (30, 14, 14), strict=True):
        bratskit.save_result(replace(with_balls(head, ball(size)), sequences={}, brain=None), folder)
    dates = ["--dates", "2024-01-08", "2024-01-11", "2024-03-01", "--surgery", "2024-01-10"]
    printed = json.loads(command("timeline", *folders, *dates, "--save", "--json").stdout)
    exams = [bratskit.load_result(folder) for folder in folders]
    assert Timeline(exams[::-1]).as_json() == printed
    assert printed["exams"][1]["resection"]["resect_class"] == "3A"
    assert bratskit.compare(exams[0], exams[2])["rano"] is None
    assert "another folder" in refusal(command("timeline", *folders, "-o", folders[0], "--overwrite"))


def test_a_signature_covers_the_comparison_and_the_command_keeps_it(head, tmp_path):
    exams = [with_balls(head, ball(size)) for size in (20, 26)]
    dates = ["2024-01-08", "2024-04-02"]
    signed = Timeline(exams, dates=dates).signed("Dr A. Reader", impression="It has grown.")
    assert reading_of(signed.latest_exam(), course_in_words(signed)).signature.reader == "Dr A. Reader"
    other = Timeline([with_balls(head, ball(26)), signed.exams[1]], dates=dates)
    assert reading_of(other.latest_exam(), course_in_words(other)).is_signature_outdated

    patient = saved_course(exams, tmp_path / "patient", dates)
    command("timeline", patient, "--reader", "Dr A. Reader", "--save", "-o", tmp_path / "out", check=True)
    again = Timeline(map(bratskit.load_result, sorted(patient.iterdir())))
    assert reading_of(again.latest_exam(), course_in_words(again)).signature.reader == "Dr A. Reader"


def test_a_patients_folder_is_read_with_its_numbers_in_order(saved_result, tmp_path):
    for name in ("week 10", "week 2"):
        shutil.copytree(saved_result, tmp_path / name)
    (tmp_path / "notes").mkdir()
    assert [result.name for result in results_in(tmp_path)] == ["week 2", "week 10"]


@needs_data
def test_the_real_pair_gets_no_category_and_its_new_nodules_are_named(segmenter, tmp_path):
    studies = unpacked(sorted((DATA / "follow-up").glob("*.npz")), tmp_path)
    exams = [bratskit.Exam.from_segmentation(segmenter.segment(study)).marked_reviewed() for study in studies]
    found = bratskit.compare(*exams)
    assert found["rano"] is None
    assert "looks resected" in found["verdict"]
    assert any(lesion["long_diameter_mm"] > 8 for lesion in found["new_lesions"])
    assert re.search(r"new lesions?: enhancing lesion \d+ on the left", found["notes"][0])
