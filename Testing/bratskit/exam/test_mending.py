import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

import bratskit
from bratskit import BratsError, Label
from bratskit.analysis.corrections import carried_over
from bratskit.analysis.strokes import extended_trail, own_strokes
from bratskit.exam.mending_task import mending_task
from bratskit.segmentation.click_input import normalised
from bratskit.segmentation.clicks import Click
from bratskit.segmentation.mender import Mender
from bratskit.spatial.geometry import Grid, flip_ras_lps, labels_on
from Testing.support.grids import grid_of
from Testing.support.studies import array, command, deepest_point, whole_dice


@pytest.fixture
def lacking(exam):
    """An exam whose model missed the edema."""
    labels = sitk.ChangeLabel(exam.labels, {2: 0})
    return replace(exam, labels=labels, original=labels)


def test_the_command_mends_both_mask_files_and_ends_the_review(exam, lacking, tmp_path):
    bratskit.save_result(lacking.marked_reviewed(), tmp_path)
    point = flip_ras_lps(deepest_point(exam.labels == 2))
    answer = json.loads(command("correct", tmp_path, "--point", *point, "--label", "edema", "--json").stdout)
    mended = bratskit.load_result(tmp_path)
    assert (answer["volumes_ml"], mended.reviewed) == (mended.volumes_ml, False)
    assert whole_dice(mended.labels, exam.labels) > whole_dice(lacking.labels, exam.labels) + 0.1
    assert np.array_equal(array(sitk.ReadImage(tmp_path / "segmentation.nii.gz")), array(mended.labels))


def test_a_stroke_by_hand_stays_and_an_earlier_click_does_not_count_as_one(exam, lacking):
    point = deepest_point(exam.labels == 2)
    grid = Grid.of(exam.labels)
    voxels = array(lacking.labels)
    stroke = grid.distances_mm(point + np.array([0, 0, 3])) < 1.5
    voxels[stroke] = Label.NECROSIS
    mended = replace(lacking, labels=grid.image(voxels)).correct(point, "edema")
    assert (array(mended.labels)[stroke] == Label.NECROSIS).all()
    assert grid.values_at(array(mended.labels), point) == Label.EDEMA
    assert grid.values_at(array(mended.correct(point, None).labels), point) == 0


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.7, 0.7, 3)])
def test_a_click_gives_only_its_own_label_and_only_to_what_is_joined_to_it(exam, lacking, spacing):
    grid = Grid.of(exam.labels).with_spacing(np.array(spacing, float))
    labels = labels_on(lacking.labels, grid)
    point = deepest_point(exam.labels == 2)
    mended = array(replace(lacking, labels=labels, original=labels).correct(point, "edema").labels)
    changed = mended != array(labels)
    assert changed.sum() * grid.voxel_ml > 1
    assert (mended[changed] == Label.EDEMA).all()
    assert grid.values_at(changed, point)
    assert ndimage.label(changed)[1] == 1


def test_cutting_the_images_and_the_mask_to_the_clicks_surroundings_changes_nothing(exam, lacking):
    whole = Grid.of(exam.labels)
    turned = grid_of((300, 300, 60), (0.8, 0.8, 5), (20, 10, 35), whole.corners().mean(0))
    labels = labels_on(lacking.labels, turned)
    fine = replace(lacking, labels=labels, original=labels)
    click = Click((tuple(deepest_point(exam.labels == 2)),), Label.EDEMA)
    assert mending_task(fine, click).labels.GetNumberOfPixels() < labels.GetNumberOfPixels() / 4
    expected = Mender().mend(normalised(exam.sequences), labels, (click,), probabilities=exam.probabilities)
    assert np.array_equal(array(fine.correct(click.points, "edema").labels), array(expected))


def test_the_trail_stays_true_through_an_undo(exam):
    first = sitk.ChangeLabel(exam.labels, {2: 0})
    second = sitk.ChangeLabel(exam.labels, {2: 1})
    trail = extended_trail(None, exam.labels, carried_over(exam.labels, first, exam.labels))
    trail = extended_trail(trail, first, carried_over(first, second, first))
    assert not array(own_strokes(first, exam.labels, trail)).any()
    painted = sitk.ChangeLabel(exam.labels, {2: 4})
    strokes = labels_on(own_strokes(painted, exam.labels, trail), Grid.of(painted))
    assert np.array_equal(array(strokes), array(exam.labels == 2))


@pytest.mark.parametrize("point", [(900, 0, 0), (np.nan, 0, 0), [(0, 0, 0), (1e12, 0, 0)]])
def test_a_point_outside_the_image_is_refused(exam, point):
    with pytest.raises(BratsError, match="outside the image"):
        exam.correct(point, "edema")
