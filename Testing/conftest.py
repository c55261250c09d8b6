import shutil
import tarfile

import pytest
from hypothesis import settings

import bratskit
from bratskit.study.synthetic import synthetic_case
from Testing.support.data import DATA
from Testing.support.studies import write_study

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def case():
    """A small synthetic study, which the real networks segment well."""
    return synthetic_case(scale=0.7, tumor_radius_mm=11)


@pytest.fixture(scope="session")
def images(case):
    return case.study.images


@pytest.fixture(scope="session")
def segmenter():
    return bratskit.Segmenter(device="cpu")


@pytest.fixture(scope="session")
def clean(segmenter, case):
    return segmenter.segment(case.study)


@pytest.fixture(scope="session")
def exam(clean):
    return bratskit.Exam.from_segmentation(clean)


@pytest.fixture(scope="session")
def study_folder(images, tmp_path_factory):
    return write_study(images, tmp_path_factory.mktemp("studies") / "case")


@pytest.fixture(scope="session")
def saved_result(clean, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results") / "result"
    bratskit.save_result(clean, folder, keep_aligned=True)
    return folder


@pytest.fixture
def result_folder(saved_result, tmp_path):
    """A copy that the test may change."""
    return shutil.copytree(saved_result, tmp_path / "result")


@pytest.fixture(scope="session")
def finished_cohort(study_folder, segmenter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts") / "cohort"
    bratskit.run_cohort([study_folder], folder, segmenter)
    return folder


@pytest.fixture(scope="session")
def upenn_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upenn")
    with tarfile.open(DATA / "raw" / "UPENN-GBM-00001.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "UPENN-GBM-00001"
