"""Slicer ships SimpleITK 2.5, in which an array view does not keep its image alive."""

import ast
import os

import pytest
import SimpleITK as sitk

from Testing.support.data import REPOSITORY


@pytest.mark.skipif("EXPECTED_SIMPLEITK" not in os.environ, reason=".ci/run runs these tests on Slicer's SimpleITK")
def test_these_tests_run_on_slicers_simpleitk():
    assert sitk.__version__.startswith(os.environ["EXPECTED_SIMPLEITK"] + ".")


def views_of_temporaries(source):
    """The lines that take a view of an image which no name holds."""
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    views = (call for call in calls if getattr(call.func, "attr", "") == "GetArrayViewFromImage")
    return [view.lineno for view in views if not isinstance(view.args[0], ast.Name | ast.Attribute | ast.Subscript)]


def test_no_view_is_taken_of_a_temporary_image():
    assert views_of_temporaries("sitk.GetArrayViewFromImage(mask > 0)") == [1]
    folders = ("bratskit", "training", "BratsSegmenter", "BratsSurvival")
    paths = [path for folder in folders for path in (REPOSITORY / folder).rglob("*.py")]
    assert not [f"{path}:{line}" for path in paths for line in views_of_temporaries(path.read_text("utf-8"))]
