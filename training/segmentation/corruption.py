"""What scanners and imperfect preprocessing do to normalised images."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.segmentation.recipe import Augmentation

# Z-scores of brain lie above this, so adding it gives something like an intensity.
_OFFSET = 4.0
# A T1ce is seldom the one that is missing, and little can be learnt without it.
_MISSING_CHANCES = (0.25, 0.33, 0.09, 0.33)


def smooth_noise(channels: int, shape: tuple[int, ...], cell: int, random: np.random.Generator) -> Tensor:
    coarse = random.standard_normal((1, channels, *(n // cell + 1 for n in shape)), np.float32)
    return functional.interpolate(torch.from_numpy(coarse), shape, mode="trilinear", align_corners=True)[0]


def corrupt(images: Tensor, brain: Tensor, augmentation: Augmentation, random: np.random.Generator) -> Tensor:
    shape = tuple(brain.shape)
    if random.random() < augmentation.leftover_skull:
        rim = 1 - functional.avg_pool3d(brain[None].float(), (1, 7, 7), 1, (0, 3, 3), count_include_pad=False)
        brightness = torch.from_numpy(random.uniform(-1.5, 5.5, (4, 1, 1, 1))).float()
        images = images + (4 * rim).clamp(max=1) * (smooth_noise(1, shape, 12, random) - 0.2).relu() * brightness
    shared_axis = random.integers(3) if random.random() < augmentation.thick_slices / 2 else None
    channels = []
    for image in images:
        if random.random() < augmentation.intensity:
            shaded = (1 + image / _OFFSET).clamp(min=1e-3) * (smooth_noise(1, shape, 28, random)[0] * 0.04).exp()
            gamma = float(np.exp(random.uniform(-0.45, 0.45)))
            image = (shaded**gamma - 1) * (_OFFSET / gamma)
        if random.random() < 1.6 * augmentation.intensity:
            image = image * float(np.exp(random.uniform(-0.22, 0.22))) + random.uniform(-0.22, 0.22)
        if random.random() < 0.7 * augmentation.intensity:
            image = image + torch.from_numpy(random.standard_normal(shape, np.float32)) * random.uniform(0, 0.2)
        if shared_axis is not None or random.random() < augmentation.thick_slices:
            image = _thickened(
                image, int(random.integers(3) if shared_axis is None else shared_axis), random.uniform(2, 6.5)
            )
        channels.append(image * brain)
    if random.random() < augmentation.missing_sequence:
        channels[random.choice(4, p=_MISSING_CHANCES)].zero_()
    return torch.stack(channels)


def _thickened(image: Tensor, axis: int, thickness: float) -> Tensor:
    coarse = [max(1, round(n / thickness)) if i == axis else n for i, n in enumerate(image.shape)]
    averaged = functional.interpolate(image[None, None], coarse, mode="area")
    return functional.interpolate(averaged, image.shape, mode="trilinear")[0, 0]
