"""Cutting turned, scaled and warped patches from cached cases."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from training.segmentation.cache import HEALTHY, TISSUES, CachedCase
from training.segmentation.corruption import corrupt, smooth_noise
from training.segmentation.recipe import Augmentation, Recipe

# A 2D patch is cut with its neighbouring slices, which thick-slice scans would blur into it.
_SLAB_DEPTH = 5
_WARP_MM = 2.5


class Batches(torch.utils.data.Dataset[tuple[Tensor, Tensor]]):
    """Each batch follows from its number and the seed alone, so a resumed run sees what it would have seen."""

    def __init__(self, cases: list[CachedCase], recipe: Recipe, seed: int) -> None:
        self._cases, self._recipe, self._seed = cases, recipe, seed

    def __getitem__(self, number: int) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng([self._seed, number])
        images, classes = zip(*(self._sample(random) for _ in range(self._recipe.batch)), strict=True)
        return torch.stack(images), torch.stack(classes)

    def _sample(self, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        recipe, augmentation = self._recipe, self._recipe.augmentation
        is_2d = len(recipe.patch) == 2
        shape = (_SLAB_DEPTH if augmentation.thick_slices else 1, *recipe.patch) if is_2d else tuple(recipe.patch)
        case = self._cases[random.integers(len(self._cases))]
        centre = _pick_point(case, random.random() < recipe.tumor_share, random)
        if is_2d and not recipe.tumor_share:
            centre[1:] = np.array(case.volume().shape[2:]) / 2
        centre += random.normal(0, recipe.shift_mm, 3)
        patch = cut(case.volume(), shape, centre, augmentation.zoom ** random.uniform(-1, 1), augmentation, random)
        if random.random() < augmentation.paste_lesion:
            patch = self._with_pasted_lesion(patch, random)
        tissue = patch[4:].max(0).indices
        images = corrupt(patch[:4], tissue >= HEALTHY, augmentation, random)
        classes = (tissue - HEALTHY).clamp(min=0)
        return (images[:, shape[0] // 2], classes[shape[0] // 2]) if is_2d else (images, classes)

    def _with_pasted_lesion(self, patch: Tensor, random: np.random.Generator) -> Tensor:
        """Another patient's tumor, often shrunk, since small tumors are rare in the data and often missed."""
        donor, shape = self._cases[random.integers(len(self._cases))], tuple(patch.shape[1:])
        zoom = random.uniform(0.9, 2.2)
        centre = _pick_point(donor, True, random) + random.uniform(-0.35, 0.35, 3) * shape * zoom
        lesion = cut(donor.volume(), shape, centre, zoom, self._recipe.augmentation, random)
        feathered = functional.avg_pool3d(lesion[None, 4 + HEALTHY + 1 :].sum(1), (1, 5, 5), 1, (0, 2, 2))[0]
        return patch.lerp(lesion, (2 * feathered).clamp(max=1) * patch[4 + HEALTHY] * (1 - lesion[4]))


def _pick_point(case: CachedCase, in_tumor: bool, random: np.random.Generator) -> np.ndarray:
    points = case.points()
    group = random.integers(1, len(points)) if in_tumor and len(points) > 1 else 0
    return points[group, random.integers(points.shape[1])].astype(float)


def cut(
    volume: np.ndarray,
    shape: tuple[int, ...],
    centre: np.ndarray,
    zoom: float,
    augmentation: Augmentation,
    random: np.random.Generator,
) -> Tensor:
    """The four sequences and each tissue's share of every voxel (9, *shape). Reads only the part that it needs."""
    limits = np.array([augmentation.rotation, augmentation.tilt, augmentation.tilt])
    matrix = Rotation.from_rotvec(random.uniform(-limits, limits) * (random.random(3) < 0.7), degrees=True).as_matrix()
    matrix *= zoom * (random.choice([-1, 1], 3) if augmentation.mirror else 1)
    offsets = torch.stack(torch.meshgrid(*(torch.arange(n) - float(n // 2) for n in shape), indexing="ij"), -1)
    where = offsets @ torch.from_numpy(matrix.T).float() + torch.from_numpy(centre.round()).float()
    if random.random() < augmentation.warp:
        where += smooth_noise(3, shape, 16, random).movedim(0, -1) * random.uniform(0, _WARP_MM)

    last = np.array(volume.shape[1:]) - 1
    low = np.clip(where.flatten(0, 2).amin(0).floor().int().numpy(), 0, last)
    high = np.clip(where.flatten(0, 2).amax(0).ceil().int().numpy(), 0, last) + 1
    block = torch.from_numpy(np.array(volume[:, *map(slice, low, high)])).float()
    in_brain = block[4] == torch.arange(HEALTHY, TISSUES).view(-1, 1, 1, 1)
    grid = (where - torch.from_numpy(low - 0.5).float()) * torch.from_numpy(2 / (high - low)).float() - 1
    patch = functional.grid_sample(torch.cat([block[:4], in_brain])[None], grid.flip(-1)[None], align_corners=False)[0]
    return torch.cat([patch[:4], 1 - patch[4:].sum(0, keepdim=True), patch[4:]])
