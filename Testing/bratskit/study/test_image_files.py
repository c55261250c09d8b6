import gzip
import shutil
import tempfile
import zipfile

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import BratsError
from bratskit.preprocessing.recognition import load_study
from bratskit.spatial.geometry import Grid
from bratskit.study import files, limits
from bratskit.study.image_files import read_volume
from Testing.support.exams import roles
from Testing.support.studies import array, write_study


def assert_same(study, images):
    assert list(study.images) == list(images)
    for sequence, image in images.items():
        assert Grid.of(study.images[sequence]).matches(Grid.of(image))
        assert np.array_equal(array(study.images[sequence]), array(image))


@pytest.mark.parametrize("pattern", ["a_{}.nii", "Jürgen Ö {}.nrrd", "a-{}.mha"])
def test_formats_and_paths_with_spaces_and_umlauts(images, tmp_path, pattern):
    assert_same(load_study(write_study(images, tmp_path / "Köpfe 1", pattern)), images)


@pytest.mark.parametrize("suffix", [".mha", ".mhd", ".nrrd", ".nii.gz"])
def test_a_suffix_in_capitals(tiny, tmp_path, suffix):
    sitk.WriteImage(tiny["flair"], tmp_path / f"flair{suffix}")
    path = (tmp_path / f"flair{suffix}").rename(tmp_path / f"flair{suffix.upper()}")
    assert_same(load_study(path), {"flair": tiny["flair"]})


def test_2023_names_in_any_case_with_a_mask_and_clutter_beside_them(case, images, tmp_path):
    write_study(
        images | {"seg": case.truth}, tmp_path, "B-{}.nii.gz", {"flair": "t2f", "t1": "t1n", "t1ce": "t1c", "t2": "t2w"}
    )
    for path in list(tmp_path.iterdir()):
        path.rename(path.with_name(path.name.title()))
    for name in ("._B-t2f.nii.gz", "Thumbs.db", "B-t2f.json"):
        (tmp_path / name).write_text("{}")
    assert_same(load_study(tmp_path), images)


def test_each_sequence_in_a_folder_of_its_name(images, tmp_path):
    for sequence, image in images.items():
        write_study({sequence: image}, tmp_path / sequence.upper(), "image.nii")
    assert_same(load_study(tmp_path), images)


def test_a_zip_of_files(study_folder, images, tmp_path):
    assert_same(load_study(shutil.make_archive(tmp_path / "study", "zip", study_folder)), images)


def test_a_fourth_size_of_one_and_the_decathlon_file(images, tmp_path):
    assert_same(load_study(write_study({s: sitk.JoinSeries([i]) for s, i in images.items()}, tmp_path / "a")), images)
    sitk.WriteImage(sitk.JoinSeries(list(images.values())), tmp_path / "BRATS_001.nii.gz")
    assert_same(load_study(tmp_path / "BRATS_001.nii.gz"), images)


def test_nnunet_names_are_asked_about(images, tmp_path):
    write_study(dict(enumerate(images.values())), tmp_path, "case_{:04d}.nii")
    with pytest.raises(BratsError, match=r"_0000"):
        load_study(tmp_path)
    assert_same(load_study(tmp_path, **{s: f"case_{i:04d}.nii" for i, s in enumerate(images)}), images)


def test_two_candidates_are_named_and_an_option_settles_it(images, tmp_path):
    write_study(images | {"t2_repeat": images["flair"]}, tmp_path)
    with pytest.raises(BratsError, match=r"case_t2.nii.gz, case_t2_repeat.nii.gz"):
        load_study(tmp_path)
    assert_same(load_study(tmp_path, t2=tmp_path / "case_t2.nii.gz"), images)


@pytest.mark.parametrize(
    ("given", "reference"), [("flair t1ce", "t1ce"), ("t1ce", "t1ce"), ("flair t1", "t1"), ("flair t2", "flair")]
)
def test_a_t1ce_or_a_flair_is_enough(images, tmp_path, given, reference):
    assert load_study(write_study({s: images[s] for s in given.split()}, tmp_path)).reference == reference


def test_a_t1_and_a_t2_are_too_few(images, tmp_path):
    with pytest.raises(BratsError, match="no T1ce and no FLAIR"):
        load_study(write_study({s: images[s] for s in ("t1", "t2")}, tmp_path))


def test_scaled_integers_give_their_real_values(tmp_path):
    values = np.linspace(-5, 900, 1000).reshape(10, 10, 10)
    nibabel.Nifti1Image(values, np.eye(4), dtype=np.int16).to_filename(tmp_path / "a.nii.gz")
    assert pytest.approx(values, abs=0.02) == array(read_volume(tmp_path / "a.nii.gz")).T


@pytest.mark.parametrize("suffix", [".nii.gz", ".nii", ".nrrd", ".mha"])
@pytest.mark.parametrize("missing_bytes", [1, 100_000])
def test_a_truncated_file_is_refused(images, tmp_path, suffix, missing_bytes):
    path = tmp_path / f"a{suffix}"
    sitk.WriteImage(images["t1"], path)
    path.write_bytes(path.read_bytes()[:-missing_bytes])
    with pytest.raises(BratsError, match="truncated"):
        read_volume(path)


def test_a_sheared_grid_is_refused(tmp_path):
    affine = np.eye(4)
    affine[0, 2] = 0.3
    nibabel.Nifti1Image(np.ones((9, 9, 9), np.int16), affine).to_filename(tmp_path / "a.nii")
    with pytest.raises(BratsError, match="sheared"):
        read_volume(tmp_path / "a.nii")


def test_too_many_voxels_are_refused_from_the_header(tmp_path):
    header = nibabel.Nifti1Header()
    header.set_data_shape((3000, 3000, 3000))
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(4)))
    (tmp_path / "a.nrrd").write_text(
        "NRRD0004\ntype: float\ndimension: 3\nsizes: 3000 3000 3000\nendian: little\nencoding: raw\n\n"
    )
    for name in ("a.nii.gz", "a.nrrd"):
        with pytest.raises(BratsError, match="past the limit"):
            read_volume(tmp_path / name)


def test_too_many_files_or_unzipped_bytes_are_refused(study_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    monkeypatch.setattr(files, "MAX_UNZIPPED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2000))
    for location in (study_folder, tmp_path / "a.zip"):
        with pytest.raises(BratsError, match="limit of"):
            load_study(location)


@pytest.mark.parametrize("pattern", ["{}.nrrd", "{}.mhd"])
def test_a_zip_of_files_that_itk_reads(tiny, tmp_path, pattern, monkeypatch):
    archive = shutil.make_archive(tmp_path / "study", "zip", write_study(tiny, tmp_path / "a", pattern))
    assert_same(load_study(archive, t2=pattern.format("t2")), tiny)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(BratsError, match="temporary folder"):
        load_study(archive)


def test_a_result_saved_into_the_study_hides_only_itself(tiny, tmp_path):
    write_study(tiny, tmp_path / "scans")
    write_study(tiny | {"brain_mask": tiny["t1"]}, tmp_path / "aligned", "{}.nii.gz")
    write_study({"anatomy": tiny["t1"]}, tmp_path / "bratskit-record", "{}.nii.gz")
    write_study({"segmentation": tiny["t1"]}, tmp_path, "{}.seg.nrrd")
    study = load_study(tmp_path)
    assert_same(study, tiny)
    assert study.ids["t1"] == "scans/case_t1.nii.gz"
    assert not study.unused
    assert load_study(tmp_path / "aligned").ids["t1"] == "t1.nii.gz"


def test_an_unrecognised_file_is_named_but_its_name_is_not_stored(tiny, tmp_path):
    study = load_study(write_study(tiny, tmp_path, names={"t2": "Mueller"}))
    assert study.missing == ["t2"]
    assert study.unused == ("case_Mueller.nii.gz",)
    assert study.warnings == ("1 image(s) went unrecognised and unused, and may include the T2.",)


def test_a_study_does_not_run_on_two_sequences_beside_unrecognised_files(tiny, tmp_path):
    write_study(tiny, tmp_path, "{}.nii", {"flair": "a", "t2": "b"})
    with pytest.raises(BratsError, match=r"not recognised: a.nii, b.nii") as refusal:
        load_study(tmp_path)
    offered = {choice.setting: [option.value for option in choice.options] for choice in refusal.value.choices}
    assert offered["flair"] == offered["t2"] == ["a.nii", "b.nii"]
    assert_same(load_study(tmp_path, flair="a.nii", t2="b.nii"), tiny)
    assert load_study(tmp_path, t1ce=offered["t1ce"][0]).missing == ["flair", "t2"]


def test_bids_sessions_say_nothing_of_contrast_and_are_never_mixed(tiny, tmp_path):
    names = {"flair": "FLAIR", "t1": "T1w", "t1ce": "ce-gd_T1w", "t2": "T2w"}
    write_study(tiny, tmp_path / "ses-post", "sub-01_ses-post_{}.nii", names)
    assert_same(load_study(tmp_path), tiny)
    write_study({"t2": tiny["t1"]}, tmp_path / "ses-pre", "sub-01_ses-pre_{}.nii", names)
    assert "never mixed" in roles(tmp_path)
    assert_same(load_study(tmp_path, t1ce="ses-post/sub-01_ses-post_ce-gd_T1w.nii"), tiny)


@pytest.mark.parametrize("scale", [0.001, 0.1])
def test_voxel_sizes_in_undeclared_metres_or_centimetres_are_refused(images, tmp_path, scale):
    image = sitk.Image(images["flair"])
    image.SetSpacing([scale] * 3)
    assert "voxel size is probably in metres" in roles(write_study({"flair": image}, tmp_path))


def test_a_sequence_that_is_there_but_unreadable_does_not_count_as_missing(tiny, tmp_path):
    flair = write_study(tiny, tmp_path) / "case_flair.nii.gz"
    flair.rename(tmp_path / "case_flair.nii (1).gz")
    with pytest.raises(BratsError, match="seems to be the FLAIR"):
        load_study(tmp_path)
    flair.symlink_to(tmp_path / "absent")
    with pytest.raises(BratsError, match=r"case_flair.nii.gz does not exist"):
        load_study(tmp_path)
