import pytest

import bratskit


@pytest.fixture(scope="session")
def head(case):
    """An exam that no network has run on."""
    return bratskit.Exam.from_study(case.study, case.truth)
