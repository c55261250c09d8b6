import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.segmentation.labels import Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid


def tumor_focus(labels: sitk.Image) -> np.ndarray:
    """The point (LPS) to centre views on: the largest core, else the largest lesion, else the image's middle."""
    voxels, grid = sitk.GetArrayViewFromImage(labels), Grid.of(labels)
    box = boxes.bounding_box(voxels)
    if not box:
        return grid.corners().mean(0)
    core = Region.CORE.mask(voxels[box])
    components, _ = ndimage.label(core if core.any() else voxels[box])
    lesion = components == np.bincount(components[components > 0]).argmax()
    return grid.cropped(box).points(np.argwhere(lesion).mean(0)[::-1])
