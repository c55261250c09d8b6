"""Made-up objects that are no brain, for the model of appearance to learn from."""

import numpy as np
from scipy import ndimage

_SHAPE = (110, 130, 110)


def textured_object(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The voxels (1 mm) of a ball, an egg or a rounded box with a random texture, and its mask."""
    axes = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in _SHAPE), indexing="ij", sparse=True)
    power = random.choice([2, 2, 2, 3, 6])
    radius = sum(np.abs(axis) ** power for axis in axes) ** (1 / power)
    voxels = _texture(random)
    if random.random() < 0.5:
        voxels += random.uniform(0.2, 1) * _texture(random)
    if random.random() < 0.3:
        voxels += random.normal(0, 2) * radius
    if random.random() < 0.3:
        centre = random.uniform(-0.4, 0.4, 3)
        distance = np.sqrt(sum((axis - middle) ** 2 for axis, middle in zip(axes, centre, strict=True)))
        voxels[distance < random.uniform(0.1, 0.5)] += random.normal(0, 4)
    voxels += random.uniform(0, 0.7) ** 2 * random.standard_normal(_SHAPE, np.float32)
    return voxels, np.asarray(radius < 1)


def _texture(random: np.random.Generator) -> np.ndarray:
    """Blobs or waves of one size, as they are or bent into ridges, steps or bright spots."""
    if random.random() < 0.2:
        z, y, x = (
            np.sin(axis / random.uniform(1.5, 12)).astype(np.float32) for axis in np.indices(_SHAPE, sparse=True)
        )
        field = z * y * x if random.random() < 0.5 else z + y + x
    else:
        field = ndimage.gaussian_filter(random.standard_normal(_SHAPE, np.float32), 2 ** random.uniform(-0.5, 3.2))
    field /= field.std()
    match random.integers(6):
        case 0:
            field = np.abs(field)
        case 1:
            field = np.tanh(4 * (field - random.uniform(-1, 1)))
        case 2:
            field = np.exp(field * random.uniform(0.2, 0.7))
    return field * (random.choice([-1, 1]) / field.std()).astype(np.float32)
