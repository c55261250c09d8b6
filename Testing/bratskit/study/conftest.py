import pytest

from Testing.support.exams import tiny_exam


@pytest.fixture
def tiny():
    return tiny_exam()
