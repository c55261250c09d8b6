"""For Slicer --testing --python-script: an exception ends it with a non-zero status."""

import slicer

for name in ("BratsSegmenter", "BratsSurvival"):
    slicer.selfTests[name]()
