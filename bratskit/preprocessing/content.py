"""Recognising images that hold no anatomy at all."""

import numpy as np

from bratskit.preprocessing.scan import Scan

_SLICES = 12
_MASK_VALUES = 4
_MASK_SHARE = 0.7
_LEAST_SMOOTHNESS = 0.3


def lack_of_anatomy(scan: Scan) -> str | None:
    """What is wrong with the image, completing the sentence "The T2 ...", or None if it may be a scan."""
    slices = np.moveaxis(scan.voxels, int(scan.grid.spacing[::-1].round(1).argmax()), 0)
    slices = slices[:: max(1, len(slices) // _SLICES), ::3].astype(np.float32) - np.float32(scan.background)
    both_filled = (slices[..., 1:] != 0) & (slices[..., :-1] != 0)
    values = slices[..., 1:][both_filled]
    neighbours = slices[..., :-1][both_filled]
    if not values.size:
        return "is all but empty"
    # The air of a coarsely quantised scan also has few values.
    tissue = values[np.abs(values) >= np.abs(values).mean() / 2]
    counts = np.sort(np.unique(tissue, return_counts=True)[1])
    if counts[-_MASK_VALUES:].sum() > _MASK_SHARE * len(tissue):
        return "is a mask, not a scan"
    if np.var(values - neighbours) / 2 > (1 - _LEAST_SMOOTHNESS) * np.var(values):
        return "shows only noise"
    return None
