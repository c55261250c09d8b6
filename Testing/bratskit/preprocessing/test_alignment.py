"""Where each sequence is put, and which are left out. `Testing.benchmarks.registration` is the large trial."""

import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit import BratsError, Study, prepare
from bratskit.preprocessing.registration import as_pose
from bratskit.spatial.geometry import moved_image
from bratskit.study.synthetic import synthetic_case
from Testing.support.acquisition import Acquisition, acquire, distance_mm, mirrored, motion_about
from Testing.support.data import DATA, REAL_CASE, needs_data, unpacked
from Testing.support.scanner import brain_points

# Each is a turn in degrees, a shift in mm, and how the moved head is scanned.
HARD_SCANS = {
    "20° and 30 mm": ((12, -12, 10), (20, -15, 16), {}),
    "10° and 11 mm on each axis, in 5 mm slices": ((9, 9, -9), (11, -11, 11), {"slice_mm": 5}),
    "7 mm sagittal slices": ((0, 8, 8), (-10, 5, 0), {"slice_mm": 7, "plane": "sagittal"}),
    "an axial slab": ((6, 0, -8), (4, 9, -12), {"slice_mm": 3, "slab_mm": 45, "slab_offset_mm": 15}),
    "a coronal slab": ((0, -7, 5), (8, -9, 3), {"slice_mm": 4, "plane": "coronal", "slab_mm": 50}),
}


@pytest.fixture(scope="module", params=["synthetic", pytest.param("real", marks=needs_data)])
def any_images(request, images):
    return images if request.param == "synthetic" else bratskit.load_study(REAL_CASE).images


@pytest.fixture(scope="module")
def stranger():
    """Synthetic heads of one scale have the very same outline and ventricles, as no two people do."""
    return synthetic_case(seed=5, scale=0.8, tumor_radius_mm=8, tumor_centre=(-0.4, 0.3, 0)).study.images


def has_moved(prepared):
    return [s for s, transform in prepared.transforms.items() if not np.allclose(as_pose(transform), np.eye(4))]


@pytest.mark.parametrize(("degrees", "mm", "scanning"), HARD_SCANS.values(), ids=HARD_SCANS)
def test_a_moved_sequence_comes_back(any_images, degrees, mm, scanning):
    points = brain_points(any_images["t1ce"])
    motion = motion_about(points.mean(0), degrees, mm)
    t2 = acquire(any_images["t2"], points, Acquisition(motion, **scanning))
    prepared = prepare(Study({"t1ce": any_images["t1ce"], "t2": t2}), trust_roles=True)
    assert distance_mm(as_pose(prepared.transforms["t2"]), motion, points) < 1.5


@pytest.mark.parametrize("factors", [(2, 2, 2), (1, 1, 5)])
def test_an_aligned_study_of_coarse_voxels_is_not_moved(any_images, factors):
    prepared = prepare(Study({sequence: sitk.BinShrink(image, factors) for sequence, image in any_images.items()}))
    assert not prepared.left_out
    assert not has_moved(prepared)


def test_a_sequence_on_a_grid_of_its_own_is_not_moved_for_nothing(images):
    scanning = Acquisition(np.eye(4), "coronal", slice_mm=4, tilt_degrees=(5, 0, 8))
    flair = acquire(images["flair"], brain_points(images["t1ce"]), scanning)
    assert not has_moved(prepare(Study(images | {"flair": flair})))


def test_every_run_answers_alike(images):
    study = Study({"t1ce": images["t1ce"], "t2": moved_image(images["t2"], motion_about(np.zeros(3), (5, 0, 9), 7))})
    first, second = (prepare(study).transforms["t2"].GetParameters() for _ in range(2))
    assert first == second


@pytest.mark.parametrize("sequence", ["flair", "t1ce"])
def test_one_sequence_of_another_head_is_left_out_even_if_it_is_the_reference(images, stranger, sequence):
    prepared = prepare(Study(images | {sequence: stranger[sequence]}))
    assert list(prepared.left_out) == prepared.study.missing == [sequence]
    assert "may show another head" in prepared.warnings[0]


def test_two_heads_with_two_sequences_each_are_refused(images, stranger):
    with pytest.raises(BratsError, match=r"\w+ and \w+ could not be aligned with the \w+ and \w+"):
        prepare(Study(images | {"flair": stranger["flair"], "t2": stranger["t2"]}))


def test_a_mirrored_sequence_is_left_out(any_images):
    prepared = prepare(Study(any_images | {"flair": mirrored(any_images["flair"])}))
    assert prepared.left_out == {"flair": "is a mirror image of the other sequences"}


@pytest.mark.parametrize("given", [("t1ce", "flair"), ("t1ce", "flair", "t1", "t2")])
def test_a_mirrored_reference_is_refused(images, given):
    with pytest.raises(BratsError, match="side is unknown"):
        prepare(Study({sequence: images[sequence] for sequence in given} | {"t1ce": mirrored(images["t1ce"])}))


@needs_data
def test_a_real_head_of_little_contrast_keeps_all_its_sequences(tmp_path):
    (folder,) = unpacked([DATA / "lowgrade-dev" / "TCGA-FG-7637.npz"], tmp_path)
    assert list(prepare(bratskit.load_study(folder)).voxels) == ["flair", "t1", "t1ce"]
