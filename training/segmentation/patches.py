"""Cutting turned, scaled and warped patches from a case, on the device."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from bratskit.study.sequences import Sequence
from training.segmentation.chance import Chance
from training.segmentation.recipe import Augmentation
from training.segmentation.tissues import FIRST_TISSUE_CODE, Tissue
from training.segmentation.volumes import Volume

Shape = tuple[int, ...]
_WARP_MM = 3.5
_WARP_CELL_MM = 20
_TURNED_AXES = 0.7
# One axis may be stretched by this share of the zoom's range.
_STRETCH = 0.35


@dataclass(frozen=True)
class Patch:
    """Augmentations change these tensors in place.

    Attributes:
        images: The sequences (4, z, y, x).
        tissue: Each tissue's share of each voxel (5, z, y, x). They sum to 1 in the brain and 0 outside.
    """

    images: Tensor
    tissue: Tensor

    @property
    def shape(self) -> Shape:
        return tuple(self.images.shape[1:])

    def brain(self) -> Tensor:
        return self.tissue.sum(0)

    def tumor(self) -> Tensor:
        return self.tissue[Tissue.NECROSIS :].sum(0)


def pick_point(volume: Volume, in_tumor: bool, chance: Chance) -> np.ndarray:
    """A voxel (z, y, x) of the brain, or of the tumor, where each label is as likely as any other."""
    brain, *labels = volume.points
    group = chance.pick(labels) if in_tumor and labels else brain
    return group[chance.random.integers(len(group))].astype(float)


def random_axes(augmentation: Augmentation, chance: Chance) -> np.ndarray:
    """Columns: the step in the case for one voxel along each axis of a patch."""
    mirrors = chance.random.choice([-1.0, 1.0], 3) if augmentation.mirror else np.ones(3)
    if chance.happens(augmentation.unresampled):
        return np.diag(mirrors)
    limits = np.array([augmentation.rotation, augmentation.tilt, augmentation.tilt])
    angles = np.where(chance.random.random(3) < _TURNED_AXES, chance.random.uniform(-limits, limits), 0)
    zooms = augmentation.zoom ** (chance.between(-1, 1) + chance.random.uniform(-_STRETCH, _STRETCH, 3))
    return Rotation.from_rotvec(angles, degrees=True).as_matrix() * zooms * mirrors


def cut(volume: Volume, shape: Shape, centre: np.ndarray, axes: np.ndarray, chance: Chance, warp: bool) -> Patch:
    """The patch around a voxel. Only the block of the case that it needs is read."""
    centre = centre.round()
    warp_mm = chance.between(0, _WARP_MM) if warp else 0
    reach = np.abs(axes) @ shape / 2 + 2 * warp_mm + 1
    last = np.array(volume.voxels.shape[1:]) - 1
    low = np.clip(np.floor(centre - reach), 0, last).astype(int)
    high = np.clip(np.ceil(centre + reach), 0, last).astype(int) + 1
    block = volume.voxels[:, *map(slice, low, high)].to(chance.device)
    codes = FIRST_TISSUE_CODE + torch.arange(len(Tissue), dtype=torch.float32, device=chance.device)
    channels = torch.empty((1, len(Sequence) + len(Tissue), *block.shape[1:]), device=chance.device)
    channels[0, : len(Sequence)] = block[:-1]
    torch.eq(block[-1].float(), codes.view(-1, 1, 1, 1), out=channels[0, len(Sequence) :])

    # grid_sample takes positions as (x, y, z), from -1 to 1 across the block.
    scale = 2 / (high - low)
    rows = np.vstack([axes.T * scale, (centre - low + 0.5) * scale - 1, warp_mm * scale])
    along_z, along_y, along_x, middle, warp_scale = chance.tensor(rows[:, ::-1])
    z, y, x = (offset[..., None] for offset in chance.offsets(shape))
    grid = middle + z * along_z + y * along_y + x * along_x
    if warp:
        grid += chance.smooth_noise(3, shape, _WARP_CELL_MM).movedim(0, -1) * warp_scale
    sampled = functional.grid_sample(channels, grid[None], align_corners=False)[0]
    return Patch(sampled[: len(Sequence)], sampled[len(Sequence) :])
