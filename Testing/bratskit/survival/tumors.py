import numpy as np

from Testing.support.grids import ellipsoid, grid_of


def ring_tumor(radius_mm=15, spacing=(1, 1, 1), degrees=(0, 0, 0), edema_mm=8):
    """Necrosis inside enhancing tumor inside edema, all a little longer than wide."""
    radii = radius_mm * np.array([1.2, 1, 0.9])
    size = np.ceil(2.1 * (radii.max() + edema_mm) / np.abs(spacing)).astype(int)
    grid = grid_of(size.tolist(), spacing, degrees)
    labels = np.zeros(grid.shape, np.uint8)
    for label, part_radii in ((2, radii + edema_mm), (4, radii), (1, radii / 2)):
        labels[ellipsoid(grid, part_radii)] = label
    return grid.image(labels)
