"""The memory that a whole `bratskit segment` takes."""

import sys

import pytest

from Testing.benchmarks.timing import timed_process
from Testing.support.data import DATA, needs_data, unpacked


@needs_data
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak with GNU time")
def test_a_brain_with_suspect_places_all_over_takes_under_1_5_gb(tmp_path):
    (study,) = unpacked([DATA / "dev" / "Brats18_2013_20_1.npz"], tmp_path)
    _, gigabytes = timed_process("bratskit", "segment", study, "-o", tmp_path / "out", "--device", "cpu")
    assert gigabytes < 1.5
