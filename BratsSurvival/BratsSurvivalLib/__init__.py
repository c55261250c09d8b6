"""The BratsSurvival module. It builds on BratsSegmenter's Slicer glue."""

import sys
from importlib import import_module
from pathlib import Path

# In a checkout the two modules lie in separate folders, and Slicer may import this one first.
_SEGMENTER = Path(__file__).resolve().parents[2] / "BratsSegmenter"
if _SEGMENTER.is_dir() and str(_SEGMENTER) not in sys.path:
    sys.path.append(str(_SEGMENTER))
import_module("BratsSegmenterLib")
