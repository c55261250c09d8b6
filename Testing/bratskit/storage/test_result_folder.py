import json
import shutil
from dataclasses import replace
from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit import BratsError, load_mask, load_result, save_result
from bratskit.analysis.review import Review
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.storage.result_saving import save_edits, save_work
from Testing.support.studies import agreement, command, refusal


def without_edema(labels):
    return sitk.ChangeLabel(labels, {2: 0})


def test_both_masks_hold_the_result_in_either_convention(clean, tmp_path):
    save_result(clean, tmp_path, brats2023=True)
    assert set(np.unique(nibabel.load(tmp_path / "segmentation.nii.gz").dataobj)) == {0, 1, 2, 3}
    (tmp_path / "segmentation.nii.gz").rename(tmp_path / "elsewhere.nii.gz")
    for name in ("", "segmentation.seg.nrrd", "elsewhere.nii.gz"):
        assert agreement(load_mask(tmp_path / name), clean.labels) == 1


def test_the_nifti_repeats_both_of_the_t1ces_positions(segmenter, study_folder, tmp_path):
    for path in study_folder.iterdir():
        image = nibabel.load(path)
        image.set_sform(nibabel.affines.from_matvec(np.diag([-1, -1, 1]), [5, 6, 7]), "mni")
        image.to_filename(tmp_path / path.name)
    save_result(segmenter.segment(tmp_path), tmp_path)
    written = nibabel.load(tmp_path / "segmentation.nii.gz")
    assert np.array_equal(written.get_sform(), image.get_sform())
    assert np.array_equal(written.get_qform(), image.get_qform())


def test_after_an_edit_no_name_reads_the_stale_copy(clean, result_folder):
    edited = without_edema(clean.labels)
    write_seg_nrrd(edited, clean.segments, result_folder / "segmentation.seg.nrrd")
    for name in ("", "segmentation.nii.gz", "segmentation.seg.nrrd"):
        assert agreement(load_mask(result_folder / name), edited) == 1
    assert load_result(result_folder).changed_ml == pytest.approx(bratskit.volumes_ml(clean.labels)["edema"])


@pytest.mark.parametrize(
    "arguments", [["measure"], ["review"], ["report"], ["plan", "--margin", 5], ["export", "--format", "stl"]]
)
def test_an_edit_to_the_copy_alone_is_taken_and_kept(clean, result_folder, arguments):
    copy = result_folder / "segmentation.nii.gz"
    sitk.WriteImage(without_edema(clean.labels), copy)
    edited = copy.read_bytes()
    assert command(arguments[0], result_folder, *arguments[1:]).returncode == 0
    assert copy.read_bytes() == edited
    assert load_result(result_folder).volumes_ml["edema"] == 0


def test_an_edit_to_the_copy_of_a_result_that_was_saved_with_edits_is_taken(exam, tmp_path):
    save_result(replace(exam, labels=without_edema(exam.labels)), tmp_path)
    sitk.WriteImage(exam.labels, tmp_path / "segmentation.nii.gz")
    assert agreement(load_mask(tmp_path), exam.labels) == 1


def test_where_both_files_were_edited_the_user_chooses(clean, result_folder):
    sitk.WriteImage(without_edema(clean.labels), result_folder / "segmentation.nii.gz")
    write_seg_nrrd(sitk.ChangeLabel(clean.labels, {1: 0}), clean.segments, result_folder / "segmentation.seg.nrrd")
    assert "--mask segmentation.seg.nrrd or segmentation.nii.gz" in refusal(command("measure", result_folder))
    for name, emptied in (("segmentation.nii.gz", "edema"), ("segmentation.seg.nrrd", "necrosis")):
        assert load_result(result_folder, mask=name).volumes_ml[emptied] == 0
        assert load_result(result_folder / name).volumes_ml[emptied] == 0


def test_saved_edits_keep_the_copys_convention_and_leave_both_files_alike(exam, tmp_path):
    save_result(exam, tmp_path, brats2023=True)
    save_edits(replace(load_result(tmp_path), labels=without_edema(exam.labels)), tmp_path)
    assert set(np.unique(nibabel.load(tmp_path / "segmentation.nii.gz").dataobj)) == {0, 1, 3}
    assert load_result(tmp_path).changed_ml == pytest.approx(exam.volumes_ml["edema"])


def test_a_review_ends_with_the_next_edit(clean, result_folder):
    assert not load_result(result_folder).reviewed
    save_work(load_result(result_folder).marked_reviewed(), result_folder)
    assert load_result(result_folder).reviewed
    write_seg_nrrd(without_edema(clean.labels), clean.segments, result_folder / "segmentation.seg.nrrd")
    assert not load_result(result_folder).reviewed


def test_overwriting_needs_asking_clears_what_is_outdated_and_spares_other_files(clean, result_folder):
    load_result(result_folder).export("stl", result_folder / "stl")
    own = ["notes.txt", "aligned/dti.nii.gz", "stl/skull.stl", "bratskit-record/mine.txt"]
    for name in own:
        (result_folder / name).write_text("mine")
    with pytest.raises(BratsError, match="already holds") as refused:
        save_result(clean, result_folder)
    assert [choice.setting for choice in refused.value.choices] == ["overwrite"]
    save_result(clean, result_folder, overwrite=True)
    assert [(result_folder / name).read_text() for name in own] == ["mine"] * len(own)
    assert [path.name for folder in ("aligned", "stl") for path in (result_folder / folder).iterdir()] == [
        "dti.nii.gz",
        "skull.stl",
    ]


def test_a_users_own_aligned_images_are_neither_replaced_nor_read(clean, tmp_path):
    save_result(clean, tmp_path)
    (tmp_path / "aligned").mkdir()
    (tmp_path / "aligned" / "flair.nii.gz").write_text("mine")
    assert not load_result(tmp_path).sequences
    with pytest.raises(BratsError, match="not part of a result"):
        save_result(clean, tmp_path, overwrite=True, keep_aligned=True)
    save_result(clean, tmp_path, overwrite=True)
    assert (tmp_path / "aligned" / "flair.nii.gz").read_text() == "mine"


@pytest.mark.parametrize("name", ["reader.json", "summary.json"])
def test_a_damaged_record_is_named(result_folder, name):
    (result_folder / name).write_text(json.dumps({"format_version": 2, "work": {"plan": 7}}))
    with pytest.raises(BratsError, match="damaged"):
        load_result(result_folder)


def test_a_later_format_is_refused(result_folder):
    (result_folder / "summary.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(BratsError, match="result format 99"):
        load_mask(result_folder)


@pytest.mark.parametrize(
    ("values", "cause"), [((3, 4), "both 3 and 4"), ((1, 255), "not a BraTS mask"), ((0.4, 1), "not a BraTS mask")]
)
def test_other_values_are_refused(tmp_path, values, cause):
    sitk.WriteImage(sitk.GetImageFromArray(np.tile(np.float32(values), (4, 4, 2))), tmp_path / "m.nii")
    with pytest.raises(BratsError, match=cause):
        load_mask(tmp_path / "m.nii")


def test_a_users_own_file_of_an_outputs_name_is_not_replaced(clean, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(BratsError, match=r"already holds report\.html"):
        save_result(clean, tmp_path, also_write=lambda folder: (folder / "report.html").write_text("ours"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_result_stored_in_format_1_opens_whole():
    stored = bratskit.load_result(Path(__file__).with_name("result-format-1"))
    assert stored.reviewed
    assert bratskit.volumes_ml(stored.original) == stored.run.volumes_ml
    assert stored.changed_ml == pytest.approx(stored.run.volumes_ml["necrosis"])
    assert bratskit.measure(stored.labels).cavity_ml == pytest.approx(stored.changed_ml)
    assert Review(stored.labels, stored.original, stored.probabilities).places()
    assert bratskit.compare(stored, stored)["rano"]["by_volume"] == "stable"


def test_format_1_keeps_its_estimate_takes_an_edited_copy_and_quotes_no_description(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("result-format-1"), tmp_path / "old")
    summary = json.loads((folder / "summary.json").read_text())
    summary["sequences"]["t2"]["source"] = "DICOM series 5 (t2 (ErikaMueller))"
    summary["warnings"] = ["DICOM series 5 (MRN0090417) holds 2 duplicated file(s); each slice was used once."]
    (folder / "summary.json").write_text(json.dumps(summary))
    (folder / "survival.json").write_text(json.dumps({"age_years": 61, "resection": "gtr", "model": "pooled"}))
    shutil.copy(folder / "bratskit-record" / "original.seg.nrrd", folder / "segmentation.seg.nrrd")
    sitk.WriteImage(sitk.ChangeLabel(load_result(folder).original, {1: 4}), folder / "segmentation.nii.gz")
    assert command("report", folder).returncode == 0
    assert json.loads((folder / "measurements.json").read_text())["volumes_ml"]["enhancing"] == 6
    assert json.loads((folder / "survival.json").read_text())["resection"] == "gtr"
    page = (folder / "report.html").read_text("utf-8")
    assert "DICOM series 5 holds 2 duplicated file(s)" in page
    assert "Erika" not in page
    assert "MRN0090417" not in page
