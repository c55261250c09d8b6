"""The random numbers of one batch: single ones from numpy, and whole fields made on the device."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional


class Chance:
    """Nothing here waits for the device, so a GPU works on one batch while the next is being drawn."""

    def __init__(self, seed: Sequence[int], device: torch.device) -> None:
        self.device = device
        self.random = np.random.default_rng(seed)
        self._generator = torch.Generator(device).manual_seed(int(self.random.integers(2**62)))

    def happens(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, low: float, high: float) -> float:
        return self.random.uniform(low, high)

    def pick[T](self, options: Sequence[T], weights: ArrayLike | None = None) -> T:
        """One of the options, each as often as its weight says."""
        shares = None if weights is None else np.divide(weights, np.asarray(weights).sum())
        return options[self.random.choice(len(options), p=shares)]

    def tensor(self, values: ArrayLike) -> Tensor:
        """The values on the device."""
        tensor = torch.from_numpy(np.array(values, np.float32))
        if self.device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self.device, non_blocking=self.device.type == "cuda")

    def per_channel(self, values: ArrayLike) -> Tensor:
        """The values on the device, shaped to scale or shift the channels of (channels, z, y, x)."""
        return self.tensor(values).view(-1, 1, 1, 1)

    def noise(self, shape: Sequence[int]) -> Tensor:
        return torch.randn(tuple(shape), generator=self._generator, device=self.device)

    def smooth_noise(self, channels: int, shape: Sequence[int], cell: int) -> Tensor:
        """Fields (channels, z, y, x) with a spread of about 0.55, which vary over `cell` voxels."""
        coarse = self.noise((1, channels, *(n // cell + 2 for n in shape)))
        return functional.interpolate(coarse, tuple(shape), mode="trilinear", align_corners=True)[0]

    def offsets(self, shape: Sequence[int]) -> list[Tensor]:
        """Each voxel's distance from the middle along z, y and x, as three tensors that broadcast to the shape."""
        z, y, x = (torch.arange(-(n // 2), n - n // 2, dtype=torch.float32, device=self.device) for n in shape)
        return [z.view(-1, 1, 1), y.view(-1, 1), x]

    def slope(self, shape: Sequence[int], direction: np.ndarray) -> Tensor:
        """Each voxel's distance from the middle along a direction (z, y, x)."""
        z, y, x = self.offsets(shape)
        dz, dy, dx = (direction / np.linalg.norm(direction)).tolist()
        return z * dz + y * dy + x * dx
