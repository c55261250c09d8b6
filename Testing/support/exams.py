"""Small exams of noise, for tests of what headers and names decide."""

import numpy as np
import pydicom

from bratskit.cli.advice import error_line
from bratskit.preprocessing.inspection import inspect_study
from bratskit.spatial.geometry import Grid, oriented
from Testing.support.dicom_writer import HEADERS
from Testing.support.grids import grid_of
from Testing.support.studies import array

USUAL = {"flair": "3", "t1": "4", "t1ce": "9", "t2": "5"}


def noise(grid, seed=0):
    return grid.image(np.random.default_rng(seed).integers(0, 3000, grid.shape, np.uint16))


def tiny_exam():
    return {name: noise(grid_of((40, 36, 10), (1, 1.2, 4), (8, 0, 3)), seed) for seed, name in enumerate(HEADERS)}


def assert_same(read, written):
    read = oriented(read)
    written = oriented(written)
    assert Grid.of(read).matches(Grid.of(written))
    assert np.array_equal(array(read), array(written))


def assert_study(study, images):
    assert set(study.images) == set(images)
    for name, image in images.items():
        assert_same(study.images[name], image)


def roles(folder, **named):
    """The id of each sequence, or the command line's refusal."""
    report = inspect_study(folder, named)
    return error_line(report["problem"]) if report["problem"] else report["roles"]


def edit(paths, change):
    for path in paths:
        dataset = pydicom.dcmread(path)
        change(dataset)
        dataset.save_as(path)
