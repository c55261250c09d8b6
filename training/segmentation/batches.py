"""Batches for the networks that segment."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from training.segmentation.chance import Chance
from training.segmentation.corruption import corrupt
from training.segmentation.lesions import add_small_lesion, change_contrast, paste_tumor, remove_enhancement
from training.segmentation.omissions import cut_short, fewer_sequences
from training.segmentation.patches import Patch, cut, pick_point, random_axes
from training.segmentation.recipe import Recipe
from training.segmentation.tissues import FLAIR, NOT_ENHANCING, T1, T1CE, Tissue
from training.segmentation.volumes import Volume

# 2D patches are cut from a slab, with the neighbouring slices that a thick-slice scan would blur into them.
_SLICE_STEP = 4
_SLAB_BATCHES = 8
# A voxel of a small lesion counts this much more than another.
_SMALL_LESION_EMPHASIS = 12
# Tumor whose z-score on the T1ce is lower than this, or exceeds that on the T1 by less, does not enhance.
_ENHANCING_Z = 0.3


@dataclass(frozen=True)
class Batch:
    """What a network sees (n, channels, *space), each voxel's target (n, *space), and how much that voxel counts."""

    inputs: Tensor
    targets: Tensor
    emphasis: Tensor


class BatchSource(Protocol):
    def batch(self, number: int, last_logits: Tensor | None = None) -> Batch:
        """The batch of a step. `last_logits` is the network's answer to the one before."""
        ...


@dataclass(frozen=True)
class Sample:
    """One augmented patch: images (4, z, y, x), targets and emphasis (z, y, x), and the channels that it shows."""

    images: Tensor
    targets: Tensor
    emphasis: Tensor
    sequences: frozenset[int]


class Batches:
    """Each batch follows from its number and the seed alone, so a resumed run sees what it would have seen."""

    def __init__(self, volumes: list[Volume], recipe: Recipe, seed: int, device: torch.device) -> None:
        self._volumes = volumes
        self._recipe = recipe
        self._seed = seed
        self._device = device
        self._weights = np.array([1 if volume.has_parts else recipe.outline_weight for volume in volumes])
        self._recent_patches = lru_cache(_SLAB_BATCHES)(self._patches)
        self._shape = tuple(recipe.patch)
        if len(recipe.patch) == 2:
            self._shape = (recipe.slices_per_patch * _SLICE_STEP, *recipe.patch)

    def batch(self, number: int, last_logits: Tensor | None = None) -> Batch:
        if len(self._recipe.patch) == 3:
            return self._patches(number)
        # Cutting slabs costs as much as learning from them, so each batch of slabs serves again with its other slices.
        # Several take turns, so that no step sees the same tumors as the one before.
        visit, turn = divmod(number, _SLAB_BATCHES)
        generation, first_slice = divmod(visit, _SLICE_STEP)
        slabs = self._recent_patches(generation * _SLAB_BATCHES + turn)
        kept = slice(first_slice, None, _SLICE_STEP)
        slices = slabs.inputs[:, :, kept].transpose(1, 2).flatten(0, 1)
        return Batch(slices, slabs.targets[:, kept].flatten(0, 1), slabs.emphasis[:, kept].flatten(0, 1))

    def _patches(self, number: int) -> Batch:
        chance = Chance((self._seed, number), self._device)
        samples = [self.sample(chance) for _ in range(self._recipe.batch)]
        images = torch.stack([sample.images for sample in samples])
        targets = torch.stack([sample.targets for sample in samples])
        emphasis = torch.stack([sample.emphasis for sample in samples])
        return Batch(images, targets, emphasis)

    def sample(self, chance: Chance) -> Sample:
        """One patch of one case, with every augmentation that the recipe names."""
        augmentation = self._recipe.augmentation
        volume = chance.pick(self._volumes, self._weights)
        sequences = volume.sequences
        if chance.happens(augmentation.missing_sequence):
            # An outline is drawn on the FLAIR, and means little without it.
            needed = frozenset() if volume.has_parts else frozenset({FLAIR})
            sequences = fewer_sequences(sequences, needed, chance)
        axes = random_axes(augmentation, chance)
        patch = cut(volume, self._shape, self._centre(volume, chance), axes, chance, chance.happens(augmentation.warp))
        small_lesions = self._vary_tumors(patch, volume, sequences, chance)
        targets = _targets(patch, volume, sequences)
        images = corrupt(patch.images, patch.brain(), augmentation, chance)
        for channel in set(range(len(images))) - sequences:
            images[channel] = 0
        if chance.happens(augmentation.partial_coverage):
            cut_short(images, sequences, chance)
        return Sample(images, targets, 1 + _SMALL_LESION_EMPHASIS * small_lesions, sequences)

    def _centre(self, volume: Volume, chance: Chance) -> np.ndarray:
        recipe = self._recipe
        centre = pick_point(volume, chance.happens(recipe.tumor_share), chance)
        if len(recipe.patch) == 2 and not recipe.tumor_share:
            centre[1:] = np.array(volume.voxels.shape[2:]) / 2
        return centre + chance.random.normal(0, recipe.shift_mm, 3)

    def _vary_tumors(self, patch: Patch, volume: Volume, sequences: frozenset[int], chance: Chance) -> Tensor:
        """Change the patch's tumors and add others. Returns where the cores of small ones were added."""
        augmentation = self._recipe.augmentation
        donors = [other for other in self._volumes if other.has_parts and other.sequences >= sequences]
        donors = [donor for donor in donors if len(donor.points) > 1]
        if donors and chance.happens(augmentation.paste_lesion):
            paste_tumor(patch, chance.pick(donors), augmentation, chance)
        if volume.sequences >= {T1, T1CE} and chance.happens(augmentation.no_enhancement):
            remove_enhancement(patch)
        if chance.happens(augmentation.tumor_contrast):
            change_contrast(patch, chance)
        small_lesions = torch.zeros(patch.shape, device=chance.device)
        if donors and T1CE in sequences and chance.happens(augmentation.small_lesions):
            for _ in range(chance.pick((1, 2, 3))):
                add_small_lesion(patch, small_lesions, chance.pick(donors), augmentation, chance)
        return small_lesions


def _targets(patch: Patch, volume: Volume, sequences: frozenset[int]) -> Tensor:
    """Each voxel's tissue, as far as its case knows it and the sequences can show it."""
    if T1CE not in sequences:
        parts = torch.full(patch.shape, Tissue.UNSPECIFIED, device=patch.images.device)
    else:
        # On a CPU, `argmax` takes nine times as long along the first axis.
        parts = patch.tissue[Tissue.NECROSIS :].max(0).indices + Tissue.NECROSIS
    if T1CE in sequences and not volume.has_parts:
        unenhanced = patch.images[T1].relu() if T1 in volume.sequences else 0
        is_dark = patch.images[T1CE] - unenhanced < _ENHANCING_Z
        parts = torch.where((parts == Tissue.UNSPECIFIED) & is_dark, NOT_ENHANCING, parts)
    return torch.where(patch.tumor() > 0.5, parts, Tissue.HEALTHY).to(torch.uint8)
