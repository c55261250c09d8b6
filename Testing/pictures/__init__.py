"""Scripts that make the manual's pictures. Slicer's modules are put on the path, as Slicer itself does."""

import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[2] / name) for name in ("BratsSegmenter", "BratsSurvival")]
