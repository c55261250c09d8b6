"""What measuring takes from an exam, apart from its mask."""

import SimpleITK as sitk

from bratskit.analysis.measurements import Context
from bratskit.analysis.midline import Midline
from bratskit.base.memo import Memo
from bratskit.segmentation.run import Run
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence

# Slicer reads its exams anew from the scene after each brush stroke, and the search takes as long as the measuring.
_MIDLINES = Memo[Midline](128)


def context_of(anatomy: sitk.Image, run: Run) -> Context:
    content = (sitk.GetArrayViewFromImage(anatomy), Grid.of(anatomy).affine)
    midline = _MIDLINES.answer(content, lambda: Midline.of_brain(anatomy))
    flair = run.sequences.get(Sequence.FLAIR)
    return Context(midline, run.segments, max(flair.spacing_mm) if flair else 0.0, is_cut_off=bool(run.cut_by))
