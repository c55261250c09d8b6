import json
import re

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import BratsError, Label
from bratskit.analysis.measurements import measure
from bratskit.anatomy.location import locate
from bratskit.anatomy.names import AtlasStructure
from bratskit.spatial.geometry import Grid
from Testing.support.studies import array
from Testing.support.template_head import FRONTAL_TUMOR, lps, tumor_labels


@pytest.mark.parametrize(
    ("place", "side", "lobe", "gyrus"),
    [
        ((38, 28, 36), "right", "frontal", "middle frontal gyrus"),
        ((-58, -22, -12), "left", "temporal", "middle temporal gyrus"),
        ((-28, -60, 54), "left", "parietal", "superior parietal lobule"),
        ((46, -64, 36), "right", "parietal", "angular gyrus"),
        ((18, -94, 6), "right", "occipital", "occipital pole"),
        ((-38, 4, 0), "left", "insular", "insula"),
        ((12, -18, 8), "right", "deep", "thalamus"),
        ((-28, -62, -38), "left", "cerebellum", "cerebellar hemisphere"),
        ((0, -28, -32), "both", "brainstem", "brainstem"),
    ],
)
def test_side_lobe_and_gyrus(brain_map, place, side, lobe, gyrus):
    found = locate(brain_map, tumor_labels((place, 7))).as_json()
    assert (found["side"], found["lobe"], next(iter(found["gyri"]))) == (side, lobe, gyrus)
    assert sum(found["lobe_shares"].values()) == pytest.approx(1, abs=0.005)


def test_depth_and_distances_are_those_of_a_search_of_every_voxel(brain_map, patient):
    site = locate(brain_map, patient.labels).site

    def gap(mask):
        points = Grid.of(mask).points(np.argwhere(array(mask))[:, ::-1])
        return np.linalg.norm(points - lps(*FRONTAL_TUMOR), axis=1).min() - 12

    assert site.depth_mm == pytest.approx(gap(patient.brain == 0), abs=1.2)
    for structure in AtlasStructure:
        assert site.structures[structure].distance_mm == pytest.approx(gap(brain_map.atlas.mask(structure)), abs=1.5)


def test_a_butterfly_crosses_the_midline_but_two_lesions_do_not(brain_map):
    butterfly = locate(brain_map, tumor_labels(((0, 24, 10), 11)))
    assert butterfly.site.crosses_midline
    assert butterfly.site.touches_ventricle
    assert "abuts a ventricle and crosses the midline" in butterfly.sentence

    labels = tumor_labels(((-30, 30, 30), 10), ((40, -55, 40), 8))
    apart = locate(brain_map, labels, measure(labels).lesions)
    found = json.loads(json.dumps(apart.as_json()))
    assert (found["side"], found["crosses_midline"], found["touches_ventricle"]) == ("both", False, False)
    assert [(lesion["side"], lesion["lobe"]) for lesion in found["lesions"]] == [
        ("left", "frontal"),
        ("right", "parietal"),
    ]
    assert apart.sentence.startswith("Multifocal tumor in the left frontal and right parietal regions, whose core")


def test_a_nodule_on_the_midline_has_the_side_of_the_tumor_around_it(brain_map):
    mass = tumor_labels(((-17, -18, 8), 17)) > 0
    nodule = tumor_labels(((1, -18, 8), 2)) > 0
    labels = sitk.Maximum(mass * Label.EDEMA.value, nodule * Label.ENHANCING.value)
    location = locate(brain_map, labels, measure(labels, basis="enhancing").lesions)
    assert (location.region.key, location.site.side, location.lesions[0].side) == ("core", "left", "left")
    assert locate(brain_map, nodule * Label.ENHANCING.value).site.side == "both"


def test_a_small_lesion_elsewhere_does_not_take_over_the_sentence(brain_map):
    labels = tumor_labels(((-56, -22, -18), 12), ((12, -18, 8), 8))
    location = locate(brain_map, labels, measure(labels).lesions)
    assert re.match(r"Left temporal tumor, mainly in the \w+ and \w+ temporal gyri, whose core", location.sentence)
    assert location.site.side == "both"
    assert "There is further tumor in the right thalamic region." in location.summary


def test_the_summary_names_what_is_near_and_that_it_is_the_atlass(brain_map):
    summary = locate(brain_map, tumor_labels(((34, -18, 52), 9))).summary
    assert summary.startswith("Right front")
    assert "By the atlas, the core reaches the right motor cortex and the right corticospinal tract" in summary


def test_a_tumor_without_a_core_is_located_whole_and_a_cavity_is_no_tumor(brain_map, patient):
    assert locate(brain_map, (patient.labels > 0) * Label.UNSPECIFIED.value).as_json()["region"] == "whole"
    with pytest.raises(BratsError, match="no tumor"):
        locate(brain_map, (patient.labels > 0) * Label.CAVITY.value)


def test_a_tumor_that_does_not_enhance_is_described_whole(brain_map):
    labels = sitk.ChangeLabel(tumor_labels(((34, 16, 44), 12)), {Label.ENHANCING.value: Label.EDEMA.value})
    location = locate(brain_map, labels)
    found = location.as_json()
    assert found["distances_mm"]["motor_cortex"] == pytest.approx(
        found["whole_tumor"]["distances_mm"]["motor_cortex"] + 9, abs=2
    )
    assert "core" not in location.summary
    assert dict(location.facts())["Ventricles"] == f"{found['whole_tumor']['ventricle_distance_mm']:.0f} mm away"
