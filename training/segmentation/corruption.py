"""What scanners and imperfect preprocessing do to normalised images (4, z, y, x)."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.segmentation.chance import Chance
from training.segmentation.recipe import Augmentation
from training.segmentation.tissues import T1CE

# A brain's mean is about four of its standard deviations, so adding this to a z-score gives an intensity.
_OFFSET = 4.0
# The spread of a bias field's logarithm over the brain. At 0.3, one side is three times as bright as the other.
_STRONGEST_BIAS = 0.3
_BRAIN_SPREAD_MM = 35
# Thick slices are most often axial.
_SLICE_AXES = (0.7, 0.15, 0.15)


def corrupt(images: Tensor, brain: Tensor, augmentation: Augmentation, chance: Chance) -> Tensor:
    """The images as a worse scan would show them. `brain` is each voxel's share of brain."""
    if chance.happens(augmentation.leftover_skull):
        images = _with_leftover_skull(images, brain, chance)
    if chance.happens(augmentation.bias_field):
        images = _biased(images, chance)
    if augmentation.intensity:
        images = _with_other_contrast(images, augmentation.intensity, chance)
    # A clinical exam has thick slices in most sequences; a research one may have them in any single one.
    is_clinical = chance.happens(augmentation.thick_slices)
    exam_axis = chance.pick(range(3), _SLICE_AXES)
    channels = []
    for channel, image in enumerate(images):
        if is_clinical and chance.happens(0.5 if channel == T1CE else 0.85):
            image = _thickened(image, exam_axis, chance.between(3, 7), chance)
        elif chance.happens(augmentation.thick_slices / 2):
            image = _thickened(image, chance.pick(range(3)), chance.between(1.5, 6.5), chance)
        if channel != T1CE and chance.happens(augmentation.misalignment):
            image = image.roll(chance.random.integers(-1, 2, 3).tolist(), (0, 1, 2))
        channels.append(image)
    return torch.where(brain > 0.5, torch.stack(channels), 0)


def _with_leftover_skull(images: Tensor, brain: Tensor, chance: Chance) -> Tensor:
    outside = 1 - functional.avg_pool3d(brain[None], (1, 7, 7), 1, (0, 3, 3), count_include_pad=False)
    scraps = (4 * outside).clamp(max=1) * (chance.smooth_noise(1, brain.shape, 12) - 0.2).relu()
    return images + scraps * chance.per_channel(chance.random.uniform(-1.5, 5.5, len(images)))


def _biased(images: Tensor, chance: Chance) -> Tensor:
    """Shaded by the coil, and normalised again: a field widens the brain's spread, and so flattens all contrast."""
    shape = images.shape[1:]
    count = 1 if chance.happens(0.5) else len(images)
    strengths = _STRONGEST_BIAS * chance.random.random(count) ** 1.5
    slopes = torch.stack([chance.slope(shape, chance.random.normal(size=3)) for _ in range(count)])
    levels = chance.per_channel(chance.random.uniform(-1.1, 1.1, count))
    field = levels + slopes * (chance.between(0, 1) / _BRAIN_SPREAD_MM) + 0.7 * chance.smooth_noise(count, shape, 64)
    shaded = (images + _OFFSET) * (field * chance.per_channel(strengths)).exp()
    return (shaded - _OFFSET) / chance.per_channel(np.hypot(1, _OFFSET * strengths))


def _with_other_contrast(images: Tensor, probability: float, chance: Chance) -> Tensor:
    def sometimes(low: float, high: float, share: float) -> np.ndarray:
        values = chance.random.uniform(low, high, len(images))
        return np.where(chance.random.random(len(images)) < share * probability, values, 0)

    gamma = np.exp(sometimes(-0.45, 0.45, 1))
    gain = np.exp(sometimes(-0.25, 0.25, 1.6)) * _OFFSET / gamma
    shift = sometimes(-0.25, 0.25, 1.6) - gain
    noise = sometimes(0, 0.22, 0.7)
    powers, gains, shifts, noises = chance.tensor([gamma, gain, shift, noise]).view(4, -1, 1, 1, 1)
    curved = (1 + images / _OFFSET).clamp(min=1e-3) ** powers
    return shifts.addcmul(curved, gains).addcmul(chance.noise(images.shape), noises)


def _thickened(image: Tensor, axis: int, spacing: float, chance: Chance) -> Tensor:
    """As if scanned in slices `spacing` apart, perhaps with gaps between them, and interpolated back to 1 mm."""
    voxels = np.arange(image.shape[axis])
    slices = np.arange(-chance.between(0, spacing), len(voxels) + spacing, spacing)
    thickness = spacing * chance.between(0.75, 1)
    profiles = ((thickness + 1) / 2 - np.abs(slices.clip(0, voxels[-1])[:, None] - voxels)).clip(0, 1)
    scanning = profiles / profiles.sum(1, keepdims=True)
    interpolating = (1 - np.abs(voxels[:, None] - slices) / spacing).clip(0)
    return (image.movedim(axis, -1) @ chance.tensor((interpolating @ scanning).T)).movedim(-1, axis)
