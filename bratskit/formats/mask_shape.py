"""Telling BraTS's labels from the Decathlon's, which swap 1 and 2: edema lies outside, and necrosis within."""

import numpy as np

from bratskit.base.conventions import LabelConvention
from bratskit.spatial import boxes

# A label's exposure is the share of its border that faces healthy tissue. In 94 of 95 expert masks, edema's was
# 0.49 to 0.96, and necrosis's 0 to 0.48. The other is a low-grade tumor outlined as core with no edema (0.92).
_LEAST_EDEMA_EXPOSURE = 0.45
_MOST_ENCLOSED_EXPOSURE = 0.3
# Edema's exposure led by 0.15 at the least, and by 0.35 in 9 of 10. The Decathlon is by far the rarer, so it takes
# the clearer lead.
_BRATS_LEAD = 0.2
_DECATHLON_LEAD = 0.35


def convention_by_shape(values: np.ndarray, spacing: np.ndarray) -> LabelConvention | None:
    """BraTS 2023 or the Decathlon for values 0 to 3 (z, y, x), or None where the shape leaves it open."""
    exposures = _exposures(values, spacing)
    if 1 not in exposures:
        is_brats = 2 not in exposures or exposures[2] >= _LEAST_EDEMA_EXPOSURE
        return LabelConvention.BRATS_2023 if is_brats else None
    if 2 not in exposures:
        return LabelConvention.BRATS_2023 if exposures[1] <= _MOST_ENCLOSED_EXPOSURE else None
    if exposures[2] - exposures[1] >= _BRATS_LEAD:
        return LabelConvention.BRATS_2023
    if exposures[1] - exposures[2] >= _DECATHLON_LEAD:
        return LabelConvention.DECATHLON
    return None


def _exposures(values: np.ndarray, spacing: np.ndarray) -> dict[int, float]:
    """For each value that occurs, the share of its border's area that faces value 0."""
    box = boxes.bounding_box(values)
    if not box:
        return {}
    padded = np.pad(values[box], 1)
    contact = np.zeros((4, 4))
    for axis, step in enumerate(spacing[::-1]):
        layers = np.moveaxis(padded, axis, 0)
        pairs = layers[1:] * 4 + layers[:-1]
        face_area = spacing.prod() / step
        contact += face_area * np.bincount(pairs.ravel(), minlength=16).reshape(4, 4)
    contact = contact + contact.T
    np.fill_diagonal(contact, 0)
    return {value: contact[value, 0] / contact[value].sum() for value in (1, 2, 3) if contact[value].any()}
