from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import BratsError, Sequence
from bratskit.anatomy.biopsy import suggest_biopsy
from bratskit.anatomy.brain_map import Tissue
from bratskit.anatomy.head import Head
from bratskit.anatomy.location import locate
from bratskit.anatomy.similarity import Similarity
from bratskit.anatomy.tissues import find_surface_tissues
from bratskit.spatial.geometry import Grid, flip_ras_lps
from bratskit.worker.parcels import pack, unpack
from Testing.support.grids import grid_of, patient_points
from Testing.support.studies import array
from Testing.support.template_head import VEIN, bulge, lps, turned


def brain_points(brain_map):
    grid = Grid.of(brain_map.tissues)
    return grid.points(np.argwhere(array(brain_map.mask(Tissue.BRAIN)))[::700, ::-1])


def errors_mm(brain_map, truth):
    points = brain_points(brain_map)
    return np.linalg.norm(brain_map.in_template(points) - [truth(point) for point in points], axis=1)


def test_the_similaritys_gradient_is_that_of_its_value():
    random = np.random.default_rng(0)
    grid = grid_of((16, 14, 12), (2, -2, 2))
    patient, template = (sitk.DiscreteGaussian(grid.image(random.random(grid.shape, np.float32)), 4) for _ in range(2))
    similarity = Similarity(patient, np.pad(random.random((8, 10, 12)) > 0.2, 2), template, 3)
    points = similarity.points + np.float32(0.9)
    _, gradient = similarity(points)
    step = 0.05 * np.sign(gradient)
    change = similarity(points + step)[0] - similarity(points - step)[0]
    assert change == pytest.approx(2 * (gradient * step).sum(), rel=0.02)


def test_the_template_maps_onto_itself_without_a_shift(brain_map):
    assert np.quantile(errors_mm(brain_map, lambda point: point), 0.95) < 1.2
    assert abs(brain_map.atlas.midline_shift_mm) < 0.7


def test_a_known_warp_is_undone_and_its_midline_shift_measured_even_with_a_cropped_mask(patient):
    grid = Grid.of(patient.labels)
    warp = bulge(grid, lps(0, 0, 12), lps(8, 0, 0), 25)
    warped = patient.resampled(grid, warp)
    found = replace(warped, labels=warped.labels[90:150, 125:185, 60:120]).mapped()
    assert errors_mm(found, warp.TransformPoint).max() < 3
    assert found.atlas.midline_shift_mm == pytest.approx(-8, abs=1.5)


@pytest.mark.parametrize(("degrees", "mirrored"), [((25, -20, 30), False), ((-85, 0, 20), True)])
def test_a_tilted_thick_slice_head_has_the_same_location_and_a_mirrored_one_the_other_side(patient, degrees, mirrored):
    matrix = turned(degrees, (40, -90, 25)) @ np.diag([-1 if mirrored else 1, 1, 1, 1])
    scanner = grid_of((150, 150, 42), (1.5, 1.5, 5.5), centre=(matrix @ [0, 18, 10, 1])[:3])
    scanned = patient.only(Sequence.T1CE).moved(matrix).resampled(scanner)
    site = locate(scanned.mapped(), scanned.labels).site
    assert (site.side, site.lobe) == ("right" if mirrored else "left", "frontal")
    assert site.centre_in_template == pytest.approx(lps(30 if mirrored else -30, 28, 18), abs=2.5)


def test_a_header_that_flips_front_and_back_gives_no_location(patient):
    flipped = patient.moved(np.diag([1, -1, 1, 1]))
    with pytest.raises(BratsError, match="left and right are in doubt"):
        locate(flipped.mapped(), flipped.labels)


def test_noise_in_a_brains_outline_gives_no_location_but_still_a_plan_that_says_so(patient):
    grid = Grid.of(patient.labels)
    noise = sitk.DiscreteGaussian(grid.image(np.random.default_rng(0).random(grid.shape, np.float32)), 4)
    found = replace(patient, images={Sequence.T1: noise}).mapped()
    with pytest.raises(BratsError, match="no location: the image does not look"):
        locate(found, patient.labels)
    note = suggest_biopsy(found, patient.labels).note
    assert "Vessels were not assessed" in note
    assert "Ventricles, functional areas and tracts were not assessed" in note


def test_the_patients_own_vessels_and_ventricles_are_found(brain_map):
    vessels = patient_points(Grid.of(brain_map.tissues))[array(brain_map.mask(Tissue.VESSELS)) > 0]
    assert len(vessels) == pytest.approx(9 * 35, rel=0.25)
    assert vessels.mean(0) == pytest.approx(flip_ras_lps(VEIN.mean(0)), abs=2.5)
    lateral_third_and_fourth = flip_ras_lps([(-8, 2, 18), (8, 2, 18), (0, -6, -4), (0, -44, -32)])
    assert brain_map.holds(Tissue.VENTRICLES, lateral_third_and_fourth).all()
    cistern_fissure_and_thalamus = flip_ras_lps([(0, -40, 0), (42, 14, -12), (12, -18, 8)])
    assert not brain_map.holds(Tissue.VENTRICLES, cistern_fissure_and_thalamus).any()
    assert brain_map.holds(Tissue.CORTEX, cistern_fissure_and_thalamus).tolist() == [False, False, True]


def test_an_enhancing_falx_is_avoided_like_a_vessel_but_not_shown_as_one(patient):
    grid = Grid.of(patient.labels)
    left, back, up = np.moveaxis(patient_points(grid), -1, 0)
    t1ce = sitk.GetArrayFromImage(patient.images[Sequence.T1CE])
    t1ce[(np.abs(left) < 1.5) & (np.abs(back) < 30) & (np.abs(up - 50) < 15)] = 10_000
    t1ce[(np.hypot(left - 30, up - 20) < 5) & (np.abs(back - 40) < 30)] = 20_000
    head = Head.of(patient.images | {Sequence.T1CE: grid.image(t1ce)}, patient.brain, patient.labels)
    masks = find_surface_tissues(head, head.t1_like())
    falx_sinus_and_vein = np.array([(0, 0, 50), (30, 40, 20), flip_ras_lps(VEIN.mean(0))])
    assert head.grid.values_at(masks[Tissue.VESSELS], falx_sinus_and_vein).all()
    assert head.grid.values_at(masks[Tissue.DURA], falx_sinus_and_vein).tolist() == [True, False, False]


def test_a_map_survives_the_way_from_the_worker(brain_map, patient, tmp_path):
    restored = unpack(pack(brain_map, tmp_path), tmp_path)
    assert locate(restored, patient.labels).as_json() == locate(brain_map, patient.labels).as_json()
