import shutil

import pytest


@pytest.fixture
def cohort(finished_cohort, tmp_path):
    """A copy that the test may change. Its one study is `case`."""
    return shutil.copytree(finished_cohort, tmp_path / "cohort")
