"""A baseline for the click network: the Add and Relabel tools of bratskit 0.1.0, which use no network."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit import Label
from bratskit.spatial.geometry import Grid, resample
from Testing.support.studies import array

REACH_MM = 15


def piece_at(candidates, voxel):
    pieces, _ = ndimage.label(candidates, np.ones((3, 3, 3)))
    return candidates & (pieces == pieces[voxel])


def relabel(labels, voxel, label):
    """The clicked piece of one segment gets the label; with none, its whole lesion goes."""
    piece = piece_at(labels == labels[voxel] if label else labels > 0, voxel)
    return np.where(piece & (labels > 0), np.uint8(label), labels)


def add(labels, voxel, label, model_labels, image):
    """Within 15 mm: what the model saw at the click, or else what is as bright as the click."""
    grid = Grid.of(model_labels)
    distances = grid.distances_mm(grid.points(np.array(voxel[::-1])))
    free = ((labels == 0) | (labels == labels[voxel])) & (distances <= REACH_MM)
    seen = array(model_labels) > 0
    if seen[voxel] and not labels[voxel]:
        return np.where(piece_at(seen & free, voxel), np.uint8(label), labels)
    raw = array(resample(image, grid, pixel_type=sitk.sitkFloat32))
    if not raw[voxel]:
        return labels
    smooth = ndimage.gaussian_filter(raw, 0.8 / grid.spacing[::-1])
    near = raw[(raw != 0) & (distances <= 1.25 * REACH_MM)]
    usual = np.quantile(near, 0.85) if label == Label.NECROSIS else np.median(raw[raw != 0])
    alike = (smooth - usual) * np.sign(smooth[voxel] - usual) >= abs(smooth[voxel] - usual) / 2
    return np.where(piece_at(alike & free & (raw != 0), voxel), np.uint8(label), labels)
