"""A result folder keeps the atlas's fit, and never uses it for another mask."""

from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit.anatomy import mapping
from bratskit.exam import locating
from bratskit.storage import layout
from bratskit.storage.dossier import update_dossier


class FittedAgainError(Exception):
    pass


@pytest.fixture
def location(result_folder, monkeypatch):
    """Of a result with a report. From then on the tests are as a new process that may fit no atlas."""
    exam = bratskit.load_result(result_folder)
    update_dossier(exam, result_folder)
    found = exam.locate().as_json()

    def refuse(*_arguments):
        raise FittedAgainError

    monkeypatch.setattr(mapping, "map_brain", refuse)
    monkeypatch.setattr(locating, "_last_map", {})
    return found


def test_the_kept_fit_serves_until_the_mask_or_its_place_changes_or_the_file_is_damaged(location, result_folder):
    exam = bratskit.load_result(result_folder)
    assert exam.locate().as_json() == location
    assert bratskit.load_result(result_folder, with_aligned=False).locate().sentence == location["sentence"]

    shift = np.eye(4)
    shift[0, 3] = 5
    for other in (replace(exam, labels=sitk.ChangeLabel(exam.labels, {2: 0})), exam.moved(shift)):
        with pytest.raises(FittedAgainError):
            other.locate()

    file = result_folder / layout.BRAIN_MAP
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:200] + bytes(2000) + whole[2200:]):
        file.write_bytes(damaged)
        with pytest.raises(FittedAgainError):
            exam.locate()

    bratskit.save_result(exam, result_folder, overwrite=True)
    assert not file.exists()
