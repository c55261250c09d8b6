import pytest

from bratskit import BratsError, Exam, Label
from Testing.support.reports import with_balls


@pytest.fixture
def no_atlas(monkeypatch):
    """As where the atlas does not fit. Fitting it to each new mask would take most of these tests' time."""

    def refuse(_exam):
        raise BratsError("The atlas does not fit.")

    monkeypatch.setattr(Exam, "locate", refuse)


@pytest.fixture(scope="session")
def two_lesions(exam):
    """Solid lesions of 24 mm on the left, in edema, and of 16 mm on the right, in another slice."""
    edema = (Label.EDEMA, 17, (0, 0, 0))
    return with_balls(exam, edema, (Label.ENHANCING, 12, (0, 0, 0)), (Label.ENHANCING, 8, (-45, 20, 6)))
