"""What measuring takes from an exam, apart from its mask."""

from functools import lru_cache

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.measurements import Context
from bratskit.analysis.midline import Midline
from bratskit.segmentation.run import Run
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence


def context_of(anatomy: sitk.Image, run: Run) -> Context:
    grid = Grid.of(anatomy)
    voxels = sitk.GetArrayViewFromImage(anatomy).astype(np.uint8)
    midline = _midline(voxels.tobytes(), grid.shape, grid.affine.tobytes())
    flair = run.sequences.get(Sequence.FLAIR)
    return Context(midline, run.segments, max(flair.spacing_mm) if flair else 0.0, is_cut_off=bool(run.cut_by))


# Slicer reads a new exam from the scene after each brush stroke, and the search takes longer than all the measuring.
@lru_cache(maxsize=4)
def _midline(voxels: bytes, shape: tuple[int, ...], affine: bytes) -> Midline:
    grid = Grid(shape[::-1], np.frombuffer(affine).reshape(4, 4))
    return Midline.of_brain(grid.image(np.frombuffer(voxels, np.uint8).reshape(shape)))
