import numpy as np
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from bratskit.spatial.geometry import Grid


def grid_of(size, spacing=(1, 1, 1), degrees=(0, 0, 0), centre=(0, 0, 0)):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix() * spacing
    affine[:3, 3] = centre - affine[:3, :3] @ ((np.array(size) - 1) / 2)
    return Grid(tuple(size), affine)


def patient_points(grid):
    """Every voxel's position (z, y, x, 3)."""
    return grid.points(np.moveaxis(np.indices(grid.shape)[::-1], 0, -1))


def grids():
    """Oblique, anisotropic and of either handedness."""

    def three(strategy):
        return st.tuples(strategy, strategy, strategy)

    spacing = st.floats(0.4, 6) | st.floats(-6, -0.4)
    return st.builds(
        grid_of, three(st.integers(5, 12)), three(spacing), three(st.floats(-180, 180)), three(st.floats(-200, 200))
    )


def ellipsoid(grid, radii, centre=(0, 0, 0), turn_degrees=0):
    """In patient space, turned about the head-foot axis."""
    offsets = (patient_points(grid) - centre) @ Rotation.from_euler("z", turn_degrees, degrees=True).as_matrix()
    return np.linalg.norm(offsets / radii, axis=-1) <= 1
