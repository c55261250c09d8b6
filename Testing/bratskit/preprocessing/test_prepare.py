import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit import BratsError, Study
from bratskit.preprocessing.prepare import prepare
from bratskit.preprocessing.registration import RigidRegistration
from bratskit.spatial.geometry import Grid, labels_on
from Testing.support.data import DATA, REAL_CASE, needs_data
from Testing.support.dicom_writer import write_exam
from Testing.support.scanner import alignment_errors, rescan
from Testing.support.studies import agreement, array, mapped, whole_dice


def z_scored(voxels):
    return np.where(voxels > 0, (voxels - voxels[voxels > 0].mean()) / voxels[voxels > 0].std(), 0).astype(np.float32)


def with_nans(voxels):
    return np.where(voxels > 0, voxels, np.nan).astype(np.float32)


@pytest.mark.parametrize(
    "change",
    [
        z_scored,
        with_nans,
        lambda v: v - 2000,
        lambda v: v + 100.5,
        lambda v: v * 1e-6,
        lambda v: (v - v.mean()) / v.std(),
    ],
    ids=["z-scored brain", "NaN outside", "negative", "background above zero", "tiny unit", "z-scored image"],
)
def test_other_intensity_conventions_give_the_clean_result(segmenter, images, clean, change):
    assert agreement(segmenter.segment(Study(mapped(images, change))).labels, clean.labels) >= 0.995


def test_scattered_nans_and_a_noisy_background_give_the_tumor(segmenter, images, clean):
    random = np.random.default_rng(0)
    for change in (
        lambda v: np.where(random.random(v.shape) < 1e-3, np.nan, v),
        lambda v: v + random.uniform(0, 8, v.shape),
    ):
        assert whole_dice(segmenter.segment(Study(mapped(images, change))).labels, clean.labels) > 0.95


def test_an_aligned_study_with_rounded_headers_is_not_registered(segmenter, images, clean, monkeypatch):
    monkeypatch.setattr(RigidRegistration, "refine", None)
    flair = sitk.Image(images["flair"])
    flair.SetOrigin((np.array(flair.GetOrigin()) + 0.01).tolist())
    flair.SetDirection((1, 1e-4, 0, 0, 1, 0, 0, 0, 1))
    assert agreement(segmenter.segment(Study(images | {"flair": flair})).labels, clean.labels) == 1


@pytest.mark.parametrize("masked_again", [False, True])
def test_a_shift_on_equal_grids_is_found(segmenter, images, clean, masked_again):
    brain = array(images["t1"]) > 0

    def shift(voxels):
        moved = np.roll(voxels, 6, axis=1)
        return np.maximum(moved, 1) * brain if masked_again else moved

    result = segmenter.segment(Study(images | mapped({"flair": images["flair"]}, shift)))
    assert result.summary()["sequences"]["flair"]["motion"]["translation_mm"] == pytest.approx(6, abs=0.7)
    assert whole_dice(result.labels, clean.labels) > 0.95


@pytest.mark.parametrize("seed", range(2))
def test_a_scanner_like_dicom_study_is_realigned(segmenter, images, clean, tmp_path, seed):
    scans, to_original = rescan(images, seed)
    write_exam(scans, tmp_path)
    result = segmenter.segment(tmp_path)
    assert max(alignment_errors(result.prepared, to_original).values()) < 1
    expected = sitk.Resample(clean.labels, result.labels, to_original["t1ce"], sitk.sitkNearestNeighbor)
    assert whole_dice(result.labels, expected) > 0.9


def test_headers_that_are_far_off_are_overcome(images):
    far = sitk.Image(images["t2"])
    far.SetOrigin((300, -200, 100))
    assert prepare(Study(images | {"t2": far})).transforms["t2"].TransformPoint(
        images["t2"].GetOrigin()
    ) == pytest.approx(far.GetOrigin(), abs=1)


@pytest.fixture(params=["synthetic", pytest.param("real", marks=needs_data)])
def any_images(request, images):
    return images if request.param == "synthetic" else bratskit.load_study(REAL_CASE).images


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"flair": "flair", "t1": "t1ce", "t1ce": "t1", "t2": "t2"}, "swapped"),
        ({"flair": "t2", "t1": "t1", "t1ce": "t1ce", "t2": "flair"}, "FLAIR looks like a T2"),
        ({"flair": "t2", "t1": "t1", "t1ce": "t1ce"}, "FLAIR looks like a T2"),
        ({"flair": "t1", "t1": "t1ce", "t1ce": "t2", "t2": "flair"}, "swapped"),
        ({"flair": "flair", "t1": "t1", "t1ce": "t1", "t2": "t2"}, "T1 and the T1ce are the same image"),
    ],
)
def test_sequences_in_the_wrong_roles_are_refused(any_images, given, cause):
    with pytest.raises(BratsError, match=cause):
        prepare(Study({role: any_images[actual] for role, actual in given.items()}))


def test_trusted_roles_run_with_a_warning(images):
    assert (
        "looks more like"
        in prepare(Study(images | {"flair": images["t2"], "t2": images["flair"]}), trust_roles=True).warnings[0]
    )


def test_a_blank_sequence_is_named(images):
    with pytest.raises(BratsError, match="T2 is blank"):
        prepare(Study(images | {"t2": images["t2"] * 0}))


def test_n4_takes_out_most_of_a_known_bias(images, clean):
    ramp = np.linspace(0.7, 1.3, images["t1"].GetWidth(), dtype=np.float32)
    prepared = prepare(Study(mapped(images, lambda voxels: voxels * ramp)), bias_correction=True)
    left_over = (prepared.voxels["t1"] / clean.prepared.voxels["t1"].clip(min=1))[prepared.brain]
    assert left_over.std() / left_over.mean() < 0.06


@needs_data
def test_the_raw_nifti_study(segmenter):
    result, reference = segmenter.segment(DATA / "raw" / "TCGA-FG-6692"), DATA / "raw" / "TCGA-FG-6692-reference"
    brain = labels_on(result.prepared.grid.image(result.prepared.brain), Grid.of(result.labels))
    tumor = sitk.ReadImage(reference / "tumor_model_labelled.nii.gz")
    assert whole_dice(brain, sitk.ReadImage(reference / "brain_mask.nii.gz")) >= 0.96
    # This tumor reaches the surface.
    assert array(brain)[array(tumor) > 0].mean() > 0.97
    assert array(brain)[np.isin(array(tumor), (1, 3, 4))].all()
    assert whole_dice(result.labels, tumor) >= 0.75


@needs_data
def test_the_raw_dicom_study(segmenter, upenn_folder):
    result = segmenter.segment(upenn_folder)
    assert result.summary()["volumes_ml"]["whole"] == pytest.approx(23.2, rel=0.35)
    assert result.prepared.skull_removed
    assert result.prepared.study.dicom.age_years == 52
    stranger = bratskit.load_study(DATA / "raw" / "TCGA-FG-6692").images["t2"]
    assert list(prepare(Study(result.prepared.study.images | {"t2": stranger})).left_out) == ["t2"]
