import csv
import datetime
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit import BratsError, Label, Margin, Patient, Plan, Region, Sequence, Structure, load_result, save_result
from bratskit.analysis.measuring_choices import HandDiameter
from bratskit.base.choices import Basis, DiameterKind, Plane
from bratskit.segmentation.segment_names import SegmentHeader
from bratskit.segmentation.segments import ExtraSegment
from bratskit.spatial.geometry import Grid
from bratskit.spatial.points import as_point
from bratskit.study.synthetic import synthetic_case
from Testing.support.grids import ellipsoid
from Testing.support.studies import array, command, refusal, write_study


@pytest.fixture
def worked(exam):
    """An exam with some of every kind of a reader's work."""
    grid = Grid.of(exam.labels)
    middle = exam.measure().lesions[0].long.mean(0)

    def near(*offset):
        return as_point(middle + offset)

    def extra(segment_id, name, centre):
        piece = ellipsoid(grid, (4, 4, 4), centre), grid
        return ExtraSegment.of(SegmentHeader(segment_id, name), (0.0, 0.5, 1.0), piece)

    line = HandDiameter(DiameterKind.LONG, (near(0, -10, 0), near(0, 10, 0)), Plane.CORONAL, Basis.ENHANCING)
    tract = Structure("tract", grid.image(ellipsoid(grid, (2, 20, 2), near(-9, 0, 25))))
    exam = replace(exam, date=datetime.date(2024, 6, 1)).with_choices(plane="coronal", targets=[1])
    exam = exam.with_work(
        measuring=replace(exam.work.measuring, diameters=(line,)),
        extra_segments=(
            extra("a", "Vene \\ ü\nSegment9_ID:=x", near(9, 0, 20)),
            extra("edema", "Blood", near(9, 0, 18)),
        ),
        plan=Plan(near(0, 0, 40), near(0, 0, 0), 1.5, (tract,), ("a",)),
        margin=Margin(Region.WHOLE, 4),
    )
    return exam.with_patient(Patient(61, "gtr")).marked_reviewed()


def test_a_folder_keeps_all_of_the_readers_work(worked, tmp_path):
    save_result(worked, tmp_path)
    opened = load_result(tmp_path)
    assert opened.measure().as_json() == worked.measure().as_json()
    assert opened.measure().lesions[0].diameters_mm[0] == pytest.approx(20)
    assert opened.assess_plan() == worked.assess_plan()
    assert [clearance.source for clearance in opened.assess_plan().clearances].count("user") == 2
    assert (opened.reviewed, opened.date, opened.patient) == (True, worked.date, worked.patient)
    assert (opened.work.margin, opened.work.measuring) == (worked.work.margin, worked.work.measuring)
    assert opened.warnings == worked.warnings
    assert np.array_equal(array(opened.labels), array(worked.labels))
    assert np.array_equal(array(opened.probabilities), array(worked.probabilities))


def test_the_work_follows_the_exam_through_a_transform(worked):
    motion = np.array([[0, -1, 0, 30], [1, 0, 0, -5], [0, 0, 1, 12], [0, 0, 0, 1.0]])
    moved = worked.moved(motion)
    assert moved.assess_plan().clearances[:2] == worked.assess_plan().clearances[:2]
    assert moved.measure().lesions[0].set_by_hand == (DiameterKind.LONG,)
    assert moved.measure().targets == [1]


def test_a_line_drawn_in_one_plane_is_not_used_in_another(worked):
    assert not worked.with_choices(plane="axial").measure().lesions[0].set_by_hand


def test_the_report_says_what_was_set_by_hand_and_what_is_not_counted(worked):
    page = worked.report().html()
    assert all(text in page for text in ("long diameter set by hand", "targets were chosen by hand", "from “tract”"))
    assert "not counted as tumor" in page
    assert "61 years" in page


def test_commands_keep_choices_only_when_asked(result_folder):
    command("measure", result_folder, "--plane", "sagittal", check=True)
    assert load_result(result_folder).work.measuring.plane is Plane.AXIAL
    command("measure", result_folder, "--plane", "sagittal", "--basis", "flair", "--save", check=True)
    ends = ["--entry", -20, 10, 50, "--target", -20, 10, 8]
    planned = command("plan", result_folder, *ends, "--margin", 5, "--save", "--json", check=True)
    assert command("plan", result_folder, "--json").stdout == planned.stdout
    found = load_result(result_folder).measure()
    assert (found.plane, found.basis) == (Plane.SAGITTAL, Basis.FLAIR)


def test_a_tumor_that_leaves_the_scan_has_lower_bounds_and_no_verdicts(exam):
    cut = replace(exam, run=replace(exam.run, cut_by=(Sequence.T1CE,))).marked_reviewed()
    assert cut.measure().as_json()["volumes_are_lower_bounds"]
    assert "at least" in cut.report().html()
    assert bratskit.compare(exam.marked_reviewed(), cut)["rano"]["by_volume"] == "not evaluable"
    with pytest.raises(BratsError, match="beyond the scan"):
        cut.survival(Patient(60))


def test_a_t1ce_alone_gives_a_core_and_claims_nothing_of_edema(exam):
    labels = sitk.ChangeLabel(exam.labels, {2: 0})
    alone = replace(exam, labels=labels, run=replace(exam.run, segments=(Label.NECROSIS, Label.ENHANCING)))
    assert alone.volumes_ml == exam.volumes_ml | {"edema": None, "whole": None}
    assert not any("_wt_" in name for name in alone.features())
    with pytest.raises(BratsError, match="edema is not known"):
        alone.survival(Patient(60))


def test_an_experts_mask_is_reported_planned_and_compared(case, images, study_folder, saved_result, tmp_path):
    study = write_study(images | {"seg": case.truth}, tmp_path / "study")
    mask = study / "case_seg.nii.gz"
    command("report", study_folder, "--segmentation", mask, "-o", tmp_path / "out", "--age", 60, check=True)
    imported = load_result(tmp_path / "out")
    assert (imported.volumes_ml, imported.run.model) == (bratskit.volumes_ml(case.truth), None)
    assert imported.measure().side == "left"
    assert "made outside bratskit" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert json.loads(command("plan", mask, "--margin", 5, "--json").stdout)["margin_ml"] > imported.volumes_ml["core"]
    change = json.loads(command("compare", mask, saved_result, "--json").stdout)["volume_change"]["whole"]
    assert change["before"] == imported.volumes_ml["whole"]
    (tmp_path / "alone").mkdir()
    assert "--segmentation" in refusal(command("plan", shutil.copy(mask, tmp_path / "alone"), "--margin", 5))


def test_features_take_a_result_that_holds_its_images_and_refuse_another_patients(exam, saved_result, tmp_path):
    command("features", saved_result, "-o", tmp_path / "own.csv", check=True)
    with (tmp_path / "own.csv").open() as file:
        row = next(csv.DictReader(file))
    assert {name: float(row[name]) for name in exam.features()} == pytest.approx(exam.features(), rel=1e-12)
    other = write_study(synthetic_case(4, 0.7, 11).study.images, tmp_path / "other")
    for arguments in (["features", "-o", tmp_path / "other.csv"], ["survival", "--age", 60]):
        assert "another scan" in refusal(command(*arguments, other, "--segmentation", saved_result))


def test_the_exams_features_and_survival_are_those_of_the_plain_functions(exam):
    assert exam.features() == bratskit.study_features(exam.sequences, exam.labels)
    assert exam.survival(Patient(61, "gtr")).as_json() == bratskit.estimate_survival(exam.labels, 61, "gtr")
