"""Images that are not what they were given as."""

import numpy as np
import pytest
from scipy import ndimage

import bratskit
from bratskit import BratsError, Study, prepare
from bratskit.spatial.geometry import Grid
from Testing.support.data import DATA, needs_data
from Testing.support.studies import mapped

NO_SCANS = {
    "shows only noise": lambda voxels: (voxels > 0) * np.random.default_rng(0).uniform(1, 100, voxels.shape),
    "is a mask, not a scan": lambda voxels: (voxels > 0) * np.int16(100),
}


@pytest.mark.parametrize("cause", NO_SCANS)
def test_an_image_that_is_no_scan_is_left_out_or_refused(images, cause):
    flair = mapped({"flair": images["flair"]}, NO_SCANS[cause])
    prepared = prepare(Study(images | flair))
    assert prepared.left_out == {"flair": cause}
    assert prepared.warnings[0].startswith(f"The FLAIR was left out: it {cause}.")
    with pytest.raises(BratsError, match=f"The FLAIR {cause}"):
        prepare(Study(flair | {"t2": images["t2"]}))


@pytest.mark.parametrize("grain_mm", [1.5, 4])
@pytest.mark.parametrize("given", [("flair",), ("flair", "t1", "t1ce", "t2")])
def test_a_textured_ball_is_refused(grain_mm, given):
    grid = Grid((70, 70, 70), np.diag([2.0, 2, 2, 1]))
    ball = grid.distances_mm(grid.corners().mean(0)) < 62
    fields = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=(5, *grid.shape)), grain_mm / 2, axes=(1, 2, 3)
    )
    shared, *own = fields / fields.std()
    images = {s: grid.image(ball * (500 + 80 * shared + 50 * field)) for s, field in zip(given, own, strict=False)}
    with pytest.raises(BratsError, match="do not look like an MRI of a brain"):
        prepare(Study(images))


@pytest.mark.parametrize("source", ["synthetic", pytest.param("real", marks=needs_data)])
def test_a_plain_t1_given_as_the_t1ce_says_nothing_of_enhancement(segmenter, images, source):
    if source == "real":
        images = bratskit.load_study(DATA / "raw" / "TCGA-FG-6692").images
    result = segmenter.segment(Study({"flair": images["flair"], "t2": images["t2"], "t1ce": images["t1"]}))
    volumes = result.summary()["volumes_ml"]
    assert volumes["enhancing"] is None
    assert volumes["whole"] > 5
    assert result.prepared.left_out == {"t1ce": "shows no contrast agent, and served as the T1"}


def test_a_plain_t1_alone_is_refused(images):
    with pytest.raises(BratsError, match="shows no contrast agent"):
        prepare(Study({"t1ce": images["t1"]}))


@pytest.mark.parametrize(
    ("given", "left_out"),
    [
        ({"flair": "flair", "t1ce": "t1ce", "t2": "t1"}, {"t2": "looks like a T1"}),
        ({"flair": "flair", "t1ce": "t1ce", "t1": "t2"}, {"t1": "looks like a T2"}),
        ({"flair": "flair", "t1": "t2"}, {"t1": "looks like a T2"}),
    ],
)
def test_a_t1_or_t2_that_is_another_sequence_is_left_out_unless_trusted(images, given, left_out):
    study = Study({role: images[actual] for role, actual in given.items()})
    prepared = prepare(study)
    assert prepared.left_out == left_out
    assert prepared.voxels.keys() == given.keys() - left_out.keys()
    assert prepare(study, trust_roles=True).voxels.keys() == given.keys()


@pytest.mark.parametrize(("role", "actual"), [("flair", "t2"), ("flair", "t1"), ("t1ce", "flair"), ("t1ce", "t2")])
def test_a_lone_image_of_another_sequence_is_refused(images, role, actual):
    with pytest.raises(BratsError, match=f"looks like a {bratskit.Sequence(actual).display_name}"):
        prepare(Study({role: images[actual]}))
