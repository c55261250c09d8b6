"""The memory that a whole `bratskit segment` takes."""

import subprocess
import sys

import pytest

from Testing.support.data import DATA, REPOSITORY, needs_data, unpacked

# The kernel's own figure, since the one in `resource` starts from the parent's peak.
SEGMENT_AND_PRINT_PEAK = """
import re
from pathlib import Path
from bratskit.cli.main import main
assert main(None) == 0
print(re.search(r"VmHWM:\\s+(\\d+) kB", Path("/proc/self/status").read_text())[1])
"""


@needs_data
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_brain_with_suspect_places_all_over_takes_under_1_5_gb(tmp_path):
    (study,) = unpacked([DATA / "dev" / "Brats18_2013_20_1.npz"], tmp_path)
    line = [sys.executable, "-c", SEGMENT_AND_PRINT_PEAK, "segment", study, "-o", tmp_path / "out", "--device", "cpu"]
    done = subprocess.run(line, cwd=REPOSITORY, capture_output=True, text=True, check=True)
    assert int(done.stdout.split()[-1]) * 1024 < 1.5e9
