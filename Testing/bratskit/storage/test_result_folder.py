import json
from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit import BratsError, Label, load_mask, save_result
from bratskit.analysis.review import Review
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.storage.result_folder import ResultFolder
from Testing.support.studies import agreement, array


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
    assert ResultFolder(result_folder).stored().changed_ml == pytest.approx(bratskit.volumes_ml(clean.labels)["edema"])


def test_an_edit_to_the_copy_is_not_ignored(clean, result_folder):
    sitk.WriteImage(without_edema(clean.labels), result_folder / "segmentation.nii.gz")
    assert Label.EDEMA not in array(load_mask(result_folder / "segmentation.nii.gz"))
    with pytest.raises(BratsError, match="was edited"):
        load_mask(result_folder)


def test_a_review_ends_with_the_next_edit(clean, result_folder):
    assert not ResultFolder(result_folder).is_reviewed
    ResultFolder(result_folder).mark_reviewed()
    assert ResultFolder(result_folder).is_reviewed
    write_seg_nrrd(without_edema(clean.labels), clean.segments, result_folder / "segmentation.seg.nrrd")
    assert not ResultFolder(result_folder).is_reviewed


def test_overwriting_needs_asking_clears_what_is_outdated_and_spares_other_files(clean, result_folder):
    (result_folder / "notes.txt").write_text("mine")
    with pytest.raises(BratsError, match="--overwrite"):
        save_result(clean, result_folder)
    save_result(clean, result_folder, overwrite=True)
    names = {path.name for path in result_folder.iterdir()}
    assert names == {"notes.txt", "segmentation.nii.gz", "segmentation.seg.nrrd", "summary.json", "bratskit-record"}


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
    assert bratskit.volumes_ml(stored.original) == stored.summary["volumes_ml"]
    assert stored.changed_ml == pytest.approx(stored.summary["volumes_ml"]["necrosis"])
    assert bratskit.measure(stored.labels).cavity_ml == pytest.approx(stored.changed_ml)
    assert Review(stored.labels, stored.original, stored.probabilities).places()
    assert bratskit.compare(stored, stored)["rano"]["by_volume"] == "stable"
