import re

import pytest
from threadpoolctl import threadpool_limits

from bratskit.study.synthetic import synthetic_case
from Testing.support.studies import write_study
from training.segmentation.recipe import RECIPES_FOLDER


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """These networks and matrices are so small that more threads would only wait for each other."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("brats")
    for seed, grade in enumerate(["HGG", "HGG", "LGG"]):
        case = synthetic_case(seed, 0.55, 12, (0.35 * (-1) ** seed, 0.1 * seed, 0.1))
        write_study(case.study.images | {"seg": case.truth}, root / grade / f"case{seed}", "x_{}.nii")
    return root


@pytest.fixture(scope="session")
def small_recipe(tmp_path_factory):
    """A shipped recipe with a narrow network and small patches, and everything else as it is."""

    def make(name):
        text = (RECIPES_FOLDER / f"{name}.toml").read_text()
        patch = {"kermi": [88, 72], "default2d": [32, 32]}.get(name, [24, 24, 24])
        changes = {"widths": [8, 8, 16, 16], "patch": patch, "slices_per_patch": 3, "patches_per_case": 8, "batch": 4}
        for key, value in changes.items():
            text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", text)
        path = tmp_path_factory.mktemp("recipes") / f"{name}.toml"
        path.write_text(text)
        return path

    return make
