"""Real cases, which are not part of the project. BRATSKIT_TEST_DATA names their folder."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
DATA = Path(os.environ.get("BRATSKIT_TEST_DATA", REPOSITORY.parent / "shared" / "data"))
REAL_CASE = DATA / "original" / "Brats18_TCIA01_201_1"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs real MRI and tables: set BRATSKIT_TEST_DATA")
