import csv
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

import bratskit
from bratskit.cohort import entries, results, summary
from bratskit.cohort.members import Shard
from bratskit.cohort.row import status_of
from bratskit.cohort.running import CohortRun
from Testing.support.cohorts import add_copy, erase_edema, run_here
from Testing.support.data import REPOSITORY
from Testing.support.studies import mapped, write_study


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["study"]: row for row in csv.DictReader(file)}


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def never(_study):
    raise AssertionError("Nothing should be segmented.")


def actions(studies, folder, exam_of=never, shard=(1, 1), **options):
    job = CohortRun(studies, folder, exam_of, Shard(*shard), **options)
    return {outcome.study: outcome.action for outcome in job.outcomes()}


def test_the_tables_hold_the_exams_own_numbers(cohort):
    exam = bratskit.load_result(cohort / "case")
    row = table(cohort / "cohort.csv")["case"]
    assert (row["status"], row["side"], row["edited_ml"]) == (status_of(exam, exam.quality()), "left", "0.0")
    assert row["location"].startswith("left ")
    assert float(row["quality"]) == exam.quality().expected_dice
    assert {key: float(row[f"{key}_ml"]) for key in exam.volumes_ml} == exam.volumes_ml
    features = table(cohort / "features.csv")["case"]
    assert {name: float(features[name]) for name in list(features)[1:]} == pytest.approx(exam.features())
    assert json.loads((cohort / "features.settings.json").read_text())["bin_width"] == 25


def test_a_rerun_skips_the_finished_and_retries_the_failed(cohort, study_folder, tmp_path, capfd):
    late = tmp_path / "Erika Mustermann" / "=Zweiter Fäll"
    late.mkdir(parents=True)
    (tmp_path / "clinical.csv").write_text("ID,Age")
    before = contents(cohort / "case")
    line = ["run", study_folder, late, tmp_path / "clinical.csv", cohort, "-o", cohort, "--device", "cpu"]
    assert run_here(*line) == 1
    assert "error: =Zweiter Fäll: No study found" in capfd.readouterr().err
    rows = table(cohort / "cohort.csv")
    assert {name: row["status"] == "failed" for name, row in rows.items()} == {"'=Zweiter Fäll": True, "case": False}
    assert "No study found" in rows["'=Zweiter Fäll"]["warnings"]
    assert "Mustermann" not in (cohort / "cohort.csv").read_text("utf-8")
    assert not (cohort / late.name).exists()

    for sequence in ("flair", "t2"):
        shutil.copy(study_folder / f"case_{sequence}.nii.gz", late)
    assert run_here(*line) == 0
    assert "1 made, 0 refreshed, 1 skipped, 0 failed" in capfd.readouterr().out
    assert contents(cohort / "case") == before
    row = table(cohort / "cohort.csv")["'=Zweiter Fäll"]
    assert (row["core_ml"], "no T1ce" in row["warnings"]) == ("", True)
    features = table(cohort / "features.csv")
    assert features["'=Zweiter Fäll"]["flair_wt_original_glcm_Contrast"]
    assert not features["'=Zweiter Fäll"]["t1ce_et_original_glcm_Contrast"]


def test_a_rerun_opens_no_image_and_reads_each_entry_a_fixed_number_of_times(cohort, monkeypatch):
    reads = []
    read_json = entries.read_json
    monkeypatch.setattr(entries, "read_json", lambda path: reads.append(path) or read_json(path))
    monkeypatch.setattr(results, "load_result", never)
    actions([], cohort)
    for_one = len(reads)
    for number in range(9):
        add_copy(cohort / "case", cohort, str(number))
    reads.clear()
    assert set(actions([], cohort).values()) == {"skipped"}
    assert len(reads) == 10 * for_one


def test_an_edit_reaches_the_tables_and_survives_even_overwrite(cohort, study_folder):
    result = cohort / "case"
    before = table(cohort / "cohort.csv")["case"]
    report = (result / "report.html").read_bytes()
    erase_edema(result)
    edited = (result / "segmentation.nii.gz").read_bytes()
    (outdated,) = bratskit.read_cohort(cohort)
    assert (outdated.status, outdated.volumes_ml) == ("outdated", {})

    with pytest.warns(UserWarning, match="holds a reader's work"):
        bratskit.run_cohort([study_folder], cohort, overwrite=True)
    after = table(cohort / "cohort.csv")["case"]
    assert (after["edema_ml"], after["whole_ml"], after["edited_ml"]) == ("0.0", before["core_ml"], before["edema_ml"])
    voxels = table(cohort / "features.csv")["case"]["flair_wt_original_shape_VoxelVolume"]
    assert float(voxels) == pytest.approx(1000 * float(before["core_ml"]))
    assert (result / "segmentation.nii.gz").read_bytes() == edited
    assert (result / "report.html").read_bytes() != report


def test_a_readers_own_report_is_not_written_again_until_the_mask_changes(cohort):
    result = cohort / "case"
    assert run_here("report", result, "--age", 61, "--label", "Case 12") == 0
    assert actions([], cohort) == {"case": "skipped"}
    assert "Case 12" in (result / "report.html").read_text("utf-8")

    (result / "report.pdf").write_text("the user's own")
    erase_edema(result)
    work = (result / "reader.json").stat().st_mtime_ns
    assert actions([], cohort) == {"case": "refreshed"}
    assert (result / "report.pdf").read_text() == "the user's own"
    assert (result / "reader.json").stat().st_mtime_ns == work
    assert not (result / "survival.json").exists()


def test_a_failure_stays_in_the_table_until_the_whole_cohort_is_run_without_it(cohort, study_folder, tmp_path):
    actions([tmp_path / "mistyped"], cohort)
    actions([tmp_path / "later"], cohort)
    assert list(table(cohort / "cohort.csv")) == ["case", "later", "mistyped"]
    actions([study_folder, tmp_path / "later"], cohort)
    assert list(table(cohort / "cohort.csv")) == ["case", "later"]


def test_notes_that_were_added_to_the_table_are_not_written_over(cohort):
    header, row = (cohort / "cohort.csv").read_text("utf-8").splitlines()
    (cohort / "cohort.csv").write_text(f"{header.replace(',', ';')}\n", "utf-8-sig")
    actions([], cohort)
    (cohort / "cohort.csv").write_text(f"{header},My notes\n{row},motion\n", "utf-8")
    with pytest.raises(bratskit.BratsError, match="a column of your own, 'My notes'"):
        actions([], cohort)
    assert table(cohort / "cohort.csv")["case"]["My notes"] == "motion"


def test_a_rerun_with_another_network_says_that_it_changed_nothing(cohort, study_folder, capfd):
    assert run_here("run", study_folder, "-o", cohort, "--model", "unet3d", "--device", "cpu") == 0
    assert "warning" not in capfd.readouterr().err
    assert run_here("run", study_folder, "-o", cohort, "--model", "unet2d", "--device", "cpu") == 0
    assert "1 finished result(s) come from another network" in capfd.readouterr().err


def test_every_kind_of_a_readers_work_counts(exam):
    assert not results.holds_readers_work(exam)
    assert not results.holds_readers_work(replace(exam, patient=bratskit.Patient(52)))  # As DICOM gives it.
    worked_on = [
        exam.marked_reviewed(),
        exam.with_choices(plane="coronal"),
        exam.with_patient(bratskit.Patient(61)),
        exam.with_work(plan=bratskit.Plan((0, 0, 50), (0, 0, 0))),
        replace(exam, labels=sitk.ChangeLabel(exam.labels, {2: 0})),
        replace(exam, run=replace(exam.run, model=None)),
    ]
    assert all(map(results.holds_readers_work, worked_on))


def test_an_edit_that_is_saved_while_the_study_is_segmented_again_is_kept(cohort, study_folder, exam):
    def edit_meanwhile(_study):
        erase_edema(cohort / "case")
        return exam

    assert actions([study_folder], cohort, edit_meanwhile, overwrite=True) == {"case": "failed"}
    assert bratskit.load_result(cohort / "case").volumes_ml["edema"] == 0


def test_overwrite_replaces_an_untouched_result(cohort, study_folder, exam):
    other = replace(exam, run=replace(exam.run, warnings=("Made again.",)))
    assert actions([study_folder], cohort, lambda _: other, overwrite=True) == {"case": "made"}
    assert table(cohort / "cohort.csv")["case"]["warnings"].startswith("Made again.")


def test_a_moved_study_is_recognised_and_another_of_its_name_is_not(cohort, study_folder, images, tmp_path, capfd):
    moved = shutil.copytree(study_folder, tmp_path / "moved" / "case")
    assert run_here("run", moved, "-o", cohort) == 0
    assert "warning" not in capfd.readouterr().err
    other = write_study(mapped(images, lambda voxels: voxels[::-1]), tmp_path / "other" / "case")
    run_here("run", other, "-o", cohort)
    assert "made from other files" in capfd.readouterr().err


@given(st.sets(st.integers(0, 999).map(str), max_size=12), st.integers(1, 5), st.randoms())
def test_shards_take_each_study_once_in_any_order(names, count, random):
    orders = (random.sample(sorted(names), len(names)) for _ in range(count))
    shares = [Shard(number, count).share_of(order) for number, order in enumerate(orders, 1)]
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_a_shard_that_writes_late_does_not_lose_anothers_row(cohort, tmp_path, monkeypatch):
    studies = [tmp_path / "a", tmp_path / "b"]
    write = summary._write

    def let_the_other_finish_first(*arguments):
        monkeypatch.setattr(summary, "_write", write)
        actions(studies, cohort, shard=(2, 2))
        write(*arguments)

    monkeypatch.setattr(summary, "_write", let_the_other_finish_first)
    actions(studies, cohort, shard=(1, 2))
    assert list(table(cohort / "cohort.csv")) == ["a", "b", "case"]


def test_shards_start_in_one_new_folder_at_the_same_moment(tmp_path):
    studies = [tmp_path / f"{number:02}" for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        done = list(pool.map(lambda number: actions(studies, tmp_path / "out", shard=(number, 8)), range(1, 9)))
    assert [len(share) for share in done] == [3] * 8
    assert list(table(tmp_path / "out" / "cohort.csv")) == [study.name for study in studies]


def test_a_result_that_appears_in_the_meantime_is_not_written_over(cohort, finished_cohort, exam, monkeypatch):
    monkeypatch.setattr(results, "describe", lambda *_: shutil.copytree(finished_cohort / "case", cohort / "twin"))
    with pytest.raises(bratskit.BratsError):
        results.add_result(exam, cohort / "twin", "", brats2023=False)
    assert entries.entry_of(cohort / "twin").row.has_numbers


_KILLED_WHILE_MOVING = """
import os, pathlib, sys, bratskit
from bratskit.cohort import results
rename = pathlib.Path.rename
pathlib.Path.rename = lambda old, new: os._exit(9) if new.name == "summary.json" else rename(old, new)
results.describe = lambda *_: None
results.add_result(bratskit.load_result(sys.argv[1], False), pathlib.Path(sys.argv[2]), "", False)
"""


def test_a_killed_run_leaves_nothing_that_counts_as_finished(cohort, study_folder, exam, tmp_path):
    killed = subprocess.run([sys.executable, "-c", _KILLED_WHILE_MOVING, cohort / "case", cohort / "b"], cwd=REPOSITORY)
    assert killed.returncode == 9
    assert not (cohort / "b").exists()
    assert [row.study for row in bratskit.read_cohort(cohort)] == ["case"]
    study = shutil.copytree(study_folder, tmp_path / "b")
    assert actions([study], cohort, lambda _: exam) == {"b": "made", "case": "skipped"}


def test_neither_a_damaged_result_nor_a_fault_of_ours_stops_the_rest(cohort, study_folder, tmp_path):
    (add_copy(cohort / "case", cohort, "damaged") / "segmentation.seg.nrrd").write_text("NRRD")
    odd = shutil.copytree(study_folder, tmp_path / "a")
    assert actions([odd], cohort, lambda _: 1 / 0) == {"a": "failed", "case": "skipped", "damaged": "failed"}
    rows = table(cohort / "cohort.csv")
    assert "ZeroDivisionError" in rows["a"]["warnings"]
    assert (rows["damaged"]["status"], rows["damaged"]["whole_ml"]) == ("failed", "")
    assert list(table(cohort / "features.csv")) == ["case"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["x/a", "y/A", "-o", "out"], "share one result folder"),
        (["a", "b", "-o", "out", "--age", "60"], "--age is for one patient"),
        (["a", "b", "-o", "out", "--flair", "f"], "settle one study"),
        (["a", "b", "-o", "out", "--weights", "none"], "none"),
        (["--cohort", "-o", "out"], "No study was given"),
        (["a", "b", "-o", "cohort/case"], "one study's result"),
        (["a", "b", "-o", "."], "no cohort's run wrote it"),
    ],
)
def test_refusals_write_nothing(cohort, tmp_path, monkeypatch, capfd, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cohort.csv").write_text("the user's own")
    before = set(tmp_path.rglob("*"))
    assert run_here("run", *options) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line
    assert set(tmp_path.rglob("*")) == before
