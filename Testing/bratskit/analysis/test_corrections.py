import json
import re

import numpy as np
import pytest

from bratskit import BratsError, Label, Region, measure
from bratskit.analysis import corrections
from bratskit.analysis.review import Review
from bratskit.base.choices import Basis
from bratskit.segmentation.changes import changed_ml
from bratskit.segmentation.labels import likeliest_labels
from bratskit.segmentation.probabilities import probability_image
from Testing.support.grids import ellipsoid, grid_of
from Testing.support.studies import array, command

GRID = grid_of((90, 60, 60))
DOUBTFUL, SPECK = (-5, 0, 0), (35, 0, 0)


@pytest.fixture
def model():
    """A sure lesion, a bulge on it that the model half saw, and an enhancing speck that post-processing dropped."""
    chances = np.zeros((3, *GRID.shape), np.float32)
    chances[1, ellipsoid(GRID, (6, 6, 6), DOUBTFUL)] = 0.4
    chances[1, ellipsoid(GRID, (13, 13, 13), (-20, 0, 0))] = 0.7
    chances[1, ellipsoid(GRID, (12.5, 12.5, 12.5), (-20, 0, 0))] = 1
    mask = GRID.image(likeliest_labels(chances))
    chances[2, ellipsoid(GRID, (2, 2, 2), SPECK)] = 0.9
    return mask, probability_image(chances, GRID)


def test_the_most_doubtful_place_comes_first_and_a_dropped_lesion_is_listed(model):
    mask, probabilities = model
    first, *_, last = Review(mask, mask, probabilities).places()
    assert np.linalg.norm(first.centre - DOUBTFUL) < 7
    assert re.fullmatch(r"Add [\d.]+ mL of edema", first.proposal)
    assert GRID.values_at(array(first.edit(mask).applied_to(mask)), np.array([-3, 0, 0])) == Label.EDEMA
    assert (last.was_dropped, last.centre.round().tolist()) == (True, list(SPECK))
    assert (array(last.edit(mask).applied_to(mask)) == Label.ENHANCING).sum() == ellipsoid(GRID, (2, 2, 2), SPECK).sum()


def test_a_little_doubtful_enhancement_comes_before_much_doubtful_edema():
    chances = np.zeros((3, *GRID.shape), np.float32)
    chances[1, ellipsoid(GRID, (30, 27, 27))] = 0.4
    chances[1, ellipsoid(GRID, (24, 21, 21))] = 1
    chances[1:, ellipsoid(GRID, (5, 5, 5), (9, 0, 0))] = [[0.7], [0.3]]
    chances[1:, ellipsoid(GRID, (7, 7, 7))] = [[0], [1]]
    mask = GRID.image(likeliest_labels(chances))
    first, second, *_ = Review(mask, mask, probability_image(chances, GRID)).places()
    assert first.proposal.endswith("of edema to enhancing tumor")
    assert second.proposal.endswith("of edema")


def test_no_edema_is_proposed_where_the_sequences_cannot_show_it(model):
    mask, probabilities = model
    places = Review(mask * 0, mask * 0, probabilities, segments=(Label.NECROSIS, Label.ENHANCING)).places()
    assert places
    assert all("enhancing" in place.proposal for place in places)


def test_the_other_networks_disagreement_is_doubt(model):
    mask, probabilities = model
    for second, doubt in ((None, 0), (probability_image(np.zeros((3, *GRID.shape)), GRID), 0.5)):
        review = Review(mask, mask, probabilities, second)
        assert review.grid.values_at(array(review.uncertainty()), np.array([-20, 0, 0])) == pytest.approx(
            doubt, abs=0.01
        )


def test_neither_a_proposal_nor_the_slider_touches_a_stroke_by_hand(model):
    mask, probabilities = model
    place = Review(mask, mask, probabilities).places()[0]
    voxels = array(mask)
    strokes = {
        Label.NECROSIS: ellipsoid(GRID, (2, 2, 2), (-3, 0, 0)),
        0: ellipsoid(GRID, (3, 3, 3), (-20, 12, 0)) & (voxels > 0),
    }
    for label, stroke in strokes.items():
        voxels[stroke] = label
    edited = GRID.image(voxels)
    edits = [
        place.edit(edited),
        *(corrections.resize_region(edited, probabilities, Region.WHOLE, amount) for amount in (1, -1)),
    ]
    for edit, sign in zip(edits, (1, 1, -1), strict=True):
        result = array(edit.applied_to(edited))
        assert np.sign(np.count_nonzero(result) - np.count_nonzero(voxels)) == sign
        assert all((result[stroke] == label).all() for label, stroke in strokes.items())
        assert Label.ENHANCING not in result


def test_a_click_deletes_the_lesion_that_the_measurements_list_though_edema_joins_it_to_another():
    voxels = np.uint8(2 * ellipsoid(GRID, (30, 14, 14), (-5, 0, 0)) + 2 * ellipsoid(GRID, (4, 4, 4), SPECK))
    voxels[ellipsoid(GRID, (11, 11, 11), (-15, 0, 0))] = Label.ENHANCING
    voxels[ellipsoid(GRID, (6, 6, 6), (10, 0, 0))] = Label.ENHANCING
    voxels[ellipsoid(GRID, (3, 3, 3), (10, 0, 0))] = Label.NECROSIS
    mask = GRID.image(voxels)

    def deleted_ml(point, basis=Basis.ENHANCING):
        after = corrections.delete_lesion_at(mask, np.array(point), basis).applied_to(mask)
        return changed_ml(after, mask)

    assert deleted_ml((10, 0, 0)) == pytest.approx(measure(mask).lesions[1].volume_ml)
    assert deleted_ml((10, 0, 0), Basis.FLAIR) == pytest.approx(measure(mask, basis="flair").lesions[0].volume_ml)
    assert deleted_ml(SPECK) == pytest.approx(ellipsoid(GRID, (4, 4, 4), SPECK).sum() / 1000)
    for point, cause in (((0, 0, 0), "beside"), ((28, 0, 0), "no segment"), ((900, 0, 0), "outside the image")):
        with pytest.raises(BratsError, match=cause):
            deleted_ml(point)


def test_the_command_lists_places_and_marks_a_review(result_folder):
    assert command("review", result_folder, "--mark-reviewed").returncode == 0
    found = json.loads(command("review", result_folder, "--json").stdout)
    assert found["reviewed"]
    assert {place["radius_mm"] for place in found["places"]} == {10}
