"""Imports run one way."""

import ast

import pytest

from Testing.support.data import REPOSITORY

# Each may import only what comes before it.
LAYERS = [
    "base",
    "spatial",
    "study",
    "inference",
    "preprocessing",
    "segmentation",
    "analysis",
    "anatomy",
    "radiomics",
    "survival",
    "formats",
    "rendering",
    "report",
    "exam",
    "timeline",
    "storage",
    "cohort",
    "worker",
    "cli",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def offenders(pattern, forbidden):
    paths = [path for path in REPOSITORY.glob(pattern) if path.name not in ("__init__.py", "__main__.py")]
    assert paths
    prefixes = tuple(f"{name}." for name in forbidden)
    return [
        (str(path.relative_to(REPOSITORY)), name)
        for path in paths
        for name in imports(path)
        if f"{name}.".startswith(prefixes)
    ]


@pytest.mark.parametrize("layer", sorted(path.parent.name for path in REPOSITORY.glob("bratskit/*/__init__.py")))
def test_an_engine_layer_imports_no_later_one(layer):
    later = LAYERS[LAYERS.index(layer) + 1 :]
    assert not offenders(f"bratskit/{layer}/**/*.py", [f"bratskit.{name}" for name in later])


def test_the_engine_and_training_know_nothing_of_slicer_and_the_engine_nothing_of_training():
    slicer = ["slicer", "qt", "vtk", "BratsSegmenterLib", "BratsSurvivalLib"]
    assert not offenders("bratskit/**/*.py", [*slicer, "training"])
    assert not offenders("training/**/*.py", slicer)


@pytest.mark.parametrize("pattern", ["Brats*/*Lib/scene/*.py", "Brats*/*Lib/logic.py"])
def test_the_modules_logic_knows_nothing_of_qt(pattern):
    assert not offenders(pattern, ["qt", "ctk", "BratsSegmenterLib.panels", "BratsSegmenterLib.controls"])
