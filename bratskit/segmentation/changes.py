"""Telling whether a mask has changed, and by how much."""

import hashlib

import numpy as np
import SimpleITK as sitk

from bratskit.spatial.geometry import Grid


def changed_ml(labels: sitk.Image, original: sitk.Image) -> float:
    """The volume in which two masks on one grid differ."""
    slices = zip(sitk.GetArrayViewFromImage(labels), sitk.GetArrayViewFromImage(original), strict=True)
    differing = sum(np.count_nonzero(new != old) for new, old in slices)
    return float(differing * Grid.of(labels).voxel_ml)


def mask_digest(labels: sitk.Image) -> str:
    """A hash of the voxels alone, so that it survives moving the mask in a scene."""
    return hashlib.sha256(np.ascontiguousarray(sitk.GetArrayViewFromImage(labels)).data).hexdigest()
