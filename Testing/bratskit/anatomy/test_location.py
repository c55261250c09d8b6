import json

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
    assert "abutting a ventricle and crossing the midline" in butterfly.sentence

    labels = tumor_labels(((-30, 30, 30), 10), ((40, -55, 40), 8))
    apart = locate(brain_map, labels, measure(labels).lesions)
    found = json.loads(json.dumps(apart.as_json()))
    assert (found["side"], found["crosses_midline"], found["touches_ventricle"]) == ("both", False, False)
    assert [(lesion["side"], lesion["lobe"]) for lesion in found["lesions"]] == [
        ("left", "frontal"),
        ("right", "parietal"),
    ]
    assert "2 lesions (left frontal and right parietal)" in apart.sentence


def test_the_sentence_names_what_is_near_and_that_it_is_the_atlass(brain_map):
    sentence = locate(brain_map, tumor_labels(((34, -18, 52), 9))).sentence
    assert sentence.startswith("Right front")
    assert "by the atlas, it reaches the right motor cortex and the right corticospinal tract" in sentence


def test_a_tumor_without_a_core_is_located_whole_and_a_cavity_is_no_tumor(brain_map, patient):
    assert locate(brain_map, (patient.labels > 0) * Label.UNSPECIFIED.value).as_json()["region"] == "whole"
    with pytest.raises(BratsError, match="no tumor"):
        locate(brain_map, (patient.labels > 0) * Label.CAVITY.value)


def test_what_is_near_a_tumor_that_does_not_enhance_is_said_of_all_of_it(brain_map):
    labels = sitk.ChangeLabel(tumor_labels(((34, 16, 44), 12)), {Label.ENHANCING.value: Label.EDEMA.value})
    location = locate(brain_map, labels)
    found = location.as_json()
    assert found["distances_mm"]["motor_cortex"] == pytest.approx(
        found["whole_tumor"]["distances_mm"]["motor_cortex"] + 9, abs=2
    )
    assert "by the atlas, the whole tumor of" in location.sentence
