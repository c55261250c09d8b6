"""N4 correction of the smooth shading that receive coils leave."""

import numpy as np
import SimpleITK as sitk

from bratskit.spatial.geometry import Grid, resample

_FIELD_MM = 4.0


def correct_bias(voxels: np.ndarray, brain: np.ndarray, grid: Grid) -> np.ndarray:
    # N4 works on logarithms, so intensities that go below zero are shifted first.
    shifted = voxels - min(0, voxels[brain].min())
    coarse = grid.with_spacing(_FIELD_MM)
    mask = resample(grid.image(brain & (shifted > 0)), coarse, sitk.sitkNearestNeighbor)
    corrector = sitk.N4BiasFieldCorrectionImageFilter()
    corrector.SetMaximumNumberOfIterations([30] * 3)
    small = resample(grid.image(shifted), coarse, sitk.sitkNearestNeighbor)
    corrector.Execute(small, mask)
    field = resample(corrector.GetLogBiasFieldAsImage(small), grid)
    return shifted / np.exp(sitk.GetArrayViewFromImage(field))
