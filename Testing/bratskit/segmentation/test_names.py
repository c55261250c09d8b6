import numpy as np
import pytest

from bratskit import Label
from bratskit.segmentation.labels import terminology_entry
from bratskit.segmentation.naming import namings
from bratskit.segmentation.segment_names import SegmentHeader, recognise
from Testing.support.grids import ellipsoid, grid_of

NAMES = {
    Label.ENHANCING: [
        "Enhancing tumour",
        "ET",
        "enhancing_tumor",
        "GD-enhancing tumor",
        "EnhancingTumor",
        "KM-Aufnahme",
    ],
    Label.NECROSIS: ["NCR", "NCR/NET", "NETC", "Necrotic core", "Nekrose", "Non-enhancing core", "nonenhancing tumor"],
    Label.EDEMA: ["ED", "Oedema", "Ödem", "peritumoral edema", "SNFH", "Edema (checked)"],
    Label.CAVITY: ["Resection cavity", "RC", "Resektionshöhle", "Cyst"],
    None: ["Segment_1", "Tumor core", "Vessel", "edema margin", "not necrosis", "Enhancing vein", "Edema and necrosis"],
}


def labels_of(*names):
    found = recognise(SegmentHeader(str(index), name) for index, name in enumerate(names))
    return [found.get(str(index)) for index in range(len(names))]


@pytest.mark.parametrize(("name", "label"), [(name, label) for label, names in NAMES.items() for name in names])
def test_ordinary_names(name, label):
    assert labels_of(name) == [label]


@pytest.mark.parametrize(
    ("name", "label"), [("Resection cavity", Label.CAVITY), ("Haemorrhage", None), ("壊死", Label.NECROSIS)]
)
def test_a_new_name_outranks_the_code_where_it_says_something(name, label):
    renamed = SegmentHeader("necrosis", name, terminology_entry(Label.NECROSIS.code))
    assert recognise([renamed]).get("necrosis") == label


def test_numbered_segments_are_brats_values_only_where_nothing_else_is_those_parts():
    assert labels_of("Segment_1", "Segment_2", "Segment_4") == [1, 2, 4]
    assert labels_of("Necrosis", "Edema", "Segment_4") == [1, 2, 4]
    assert labels_of("Necrosis", "Edema", "Enhancing tumor", "Segment_4") == [1, 2, 4, None]
    assert labels_of("Segment_1", "Segment_2", "Segment_3") == [None] * 3


@pytest.mark.parametrize(
    ("shapes", "name"),
    [
        ([(4, 14, 0), (1, 11, 0)], "Necrosis"),
        ([(1, 14, 0)], "Non-enhancing core"),
        ([(1, 20, 0), (4, 4, 5)], "Non-enhancing core"),
        ([(4, 12, -14), (1, 10, -14), (1, 10, 14)], "Necrosis and non-enhancing core"),
    ],
)
def test_label_1_is_necrosis_only_inside_enhancement(shapes, name):
    grid = grid_of((60, 50, 50))
    voxels = np.zeros(grid.shape, np.uint8)
    for label, radius, x in shapes:
        voxels[ellipsoid(grid, [radius] * 3, (x, 0, 0))] = label
    naming = namings(grid.image(voxels))[Label.NECROSIS]
    assert (naming.name, naming.code == Label.NECROSIS.code) == (name, name == "Necrosis")
    assert labels_of(name) == [Label.NECROSIS]
