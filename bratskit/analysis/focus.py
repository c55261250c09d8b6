import cc3d
import numpy as np
import SimpleITK as sitk

from bratskit import boxes
from bratskit.geometry import Grid
from bratskit.segmentation.labels import Region


def tumor_focus(labels: sitk.Image) -> np.ndarray:
    """The point (LPS) to centre views on: the largest core, else the largest lesion, else the image's middle."""
    voxels, grid = sitk.GetArrayViewFromImage(labels), Grid.of(labels)
    box = boxes.bounding_box(voxels)
    if not box:
        return grid.corners().mean(0)
    core = Region.CORE.mask(voxels[box])
    lesion = cc3d.largest_k(core if core.any() else voxels[box] > 0, k=1)
    return grid.cropped(box).points(np.argwhere(lesion).mean(0)[::-1])
