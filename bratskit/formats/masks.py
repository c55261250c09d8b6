"""Reading a mask from a file, in any of the conventions that it may follow."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.formats.seg_nrrd import is_seg_nrrd, labels_from_segments
from bratskit.segmentation.labels import BRATS_2023_ENHANCING, Label
from bratskit.spatial.geometry import Grid
from bratskit.study.image_files import read_image, split_channels


def read_mask_file(path: Path) -> sitk.Image:
    """A uint8 image of `Label` values. Enhancing tumor may be stored as 3 or as 4."""
    image = read_image(path)
    if is_seg_nrrd(image):
        return labels_from_segments(image, path)
    volume, *more = split_channels(image)
    if more or volume.GetDimension() != 3:
        raise BratsError(f"{path} is not one volume of labels.")
    voxels = sitk.GetArrayViewFromImage(volume)
    inside = voxels != 0
    values = voxels[inside]
    # Tools that store labels as scaled integers give back values a little off.
    labels = np.rint(values).astype(np.int64) if values.dtype.kind == "f" else values
    found = set(np.unique(labels).tolist())
    if not found <= {0, BRATS_2023_ENHANCING, *Label} or not np.allclose(values, labels, atol=0.01):
        raise BratsError(
            f"{path} is not a BraTS mask: its values are not 1 (necrosis), 2 (edema) and 3 or 4 (enhancing)."
        )
    if {BRATS_2023_ENHANCING, Label.ENHANCING} <= found:
        raise BratsError(f"{path} holds both 3 and 4, and only one of them can be enhancing tumor. Relabel the other.")
    result = np.zeros(voxels.shape, np.uint8)
    result[inside] = np.where(labels == BRATS_2023_ENHANCING, Label.ENHANCING.value, labels)
    return Grid.of(volume).image(result)
