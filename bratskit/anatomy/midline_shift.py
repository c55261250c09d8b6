"""The falx's plane, and how far the middle of the brain is pushed out of it."""

import numpy as np

from bratskit.analysis.midline import Midline
from bratskit.anatomy.registration import Registration

_SLAB_MM = 2.0
# The falx is fixed to the skull, so its rim stays in place. In the template, that is what lies above and outside
# half an ellipse with this centre and these radii: back (LPS y), and up.
_RIM_CENTRE_MM = (18, 5)
_RIM_RADII_MM = (75, 64)
_LOWEST_RIM_MM = -5
# The septum pellucidum and the top of the third ventricle, in the same terms.
_SEPTUM_BACK_MM = (-20, 22)
_SEPTUM_UP_MM = (2, 20)
# The shift is read where it is greatest; a quantile keeps single voxels from deciding.
_PEAK_QUANTILE = 0.85


def falx_and_shift(registration: Registration, in_brain: np.ndarray) -> tuple[Midline, float] | None:
    """The plane, and the septum's distance to its left in mm. None if the scan does not show both."""
    in_slab = (np.abs(registration.template_points[..., 0]) < _SLAB_MM) & in_brain
    left, back, up = registration.template_points[in_slab].T
    # Each voxel of the slab is moved onto the midline itself.
    towards_left = np.linalg.inv(registration.affine[:3, :3])[:, 0]
    points = registration.grid.points(np.argwhere(in_slab)[:, ::-1]) - np.outer(left, towards_left)

    from_centre = (np.column_stack([back, up.clip(min=_RIM_CENTRE_MM[1])]) - _RIM_CENTRE_MM) / _RIM_RADII_MM
    is_septum = (back.clip(*_SEPTUM_BACK_MM) == back) & (up.clip(*_SEPTUM_UP_MM) == up)
    falx = points[(np.linalg.norm(from_centre, axis=1) > 1) & (up > _LOWEST_RIM_MM)]
    if len(falx) < 3 or not is_septum.any():
        return None
    normal = np.linalg.eigh(np.cov(falx.T))[1][:, 0]
    midline = Midline(falx.mean(0), normal * np.sign(normal @ towards_left), "the falx")

    offsets = midline.offsets_mm(points[is_septum])
    direction = np.sign(offsets.mean())
    return midline, float(direction * np.quantile(direction * offsets, _PEAK_QUANTILE))
