"""Tumors that the data has too few of: second ones, small ones, and ones that do not enhance."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.segmentation.chance import Chance
from training.segmentation.patches import Patch, cut, pick_point, random_axes
from training.segmentation.recipe import Augmentation
from training.segmentation.tissues import FLAIR, T1, T1CE, Tissue
from training.segmentation.volumes import Volume

_SMALL_BOX = 28
_DIAMETER_MM = (4.0, 14.0)
# The ranges of a drawn lesion's z-scores in FLAIR, T1, T1ce and T2: for its necrosis, edema and enhancing rim.
# They span the medians of those parts in 87 labelled tumors.
_DARKEST = ((-0.1, -1.5, -1.8, 0.4), (0.8, -0.6, -0.7, 0.0), (0.5, -1.0, 1.0, -0.2))
_BRIGHTEST = ((3.5, 0.6, 0.8, 3.5), (3.0, 0.7, 0.5, 1.9), (3.5, 0.9, 4.5, 2.2))
# Darker than this on a T1ce is fluid, where enhancement is a vessel or the choroid plexus.
_FLUID_Z = -1.0
_CONTRAST_SPREAD = (0.3, 0.2, 0.15, 0.3)


def _feathered(share: Tensor) -> Tensor:
    """A mask that stays 1 inside and fades out within two voxels."""
    return (2 * functional.avg_pool3d(share[None], (1, 5, 5), 1, (0, 2, 2))[0]).clamp(max=1)


def _blend_in(patch: Patch, lesion: Patch, weight: Tensor) -> None:
    patch.images.lerp_(lesion.images, weight)
    patch.tissue.lerp_(lesion.tissue, weight)


def paste_tumor(patch: Patch, donor: Volume, augmentation: Augmentation, chance: Chance) -> None:
    """Put another patient's tumor, shrunk up to three times, into the healthy brain."""
    zoom = 0.9 * 3.2 ** chance.random.random()
    centre = pick_point(donor, True, chance) + chance.random.uniform(-0.35, 0.35, 3) * patch.shape * zoom
    lesion = cut(donor, patch.shape, centre, zoom * random_axes(augmentation, chance), chance, warp=False)
    _blend_in(patch, lesion, _feathered(lesion.tumor()) * lesion.brain() * patch.tissue[Tissue.HEALTHY])


def add_small_lesion(patch: Patch, added: Tensor, donor: Volume, augmentation: Augmentation, chance: Chance) -> None:
    """Put an enhancing lesion of a few millimetres somewhere in the healthy brain, and add its core to `added`."""
    shape = tuple(min(n, _SMALL_BOX) for n in patch.shape)
    starts = chance.random.integers(np.subtract(patch.shape, shape) + 1)
    box = tuple(map(slice, starts, starts + shape))
    site = Patch(patch.images[:, *box], patch.tissue[:, *box])
    middle = tuple(slice(max(n // 2 - 2, 0), n // 2 + 3) for n in shape)
    is_suitable = (site.tissue[Tissue.HEALTHY][middle].mean() > 0.9) & (site.images[T1CE][middle].mean() > _FLUID_Z)
    if chance.happens(0.35):
        lesion = _shrunk_tumor(site, donor, augmentation, chance)
        weight = _feathered(lesion.tumor()) * lesion.brain()
    else:
        lesion = _drawn_lesion(site, chance)
        weight = torch.ones_like(lesion.brain())
    weight = torch.where(is_suitable, weight * site.tissue[Tissue.HEALTHY], 0)
    added[box] += weight * (lesion.tissue[Tissue.NECROSIS] + lesion.tissue[Tissue.ENHANCING])
    _blend_in(site, lesion, weight)


def _shrunk_tumor(site: Patch, donor: Volume, augmentation: Augmentation, chance: Chance) -> Patch:
    tumor_points = donor.points[1:].reshape(-1, 3)
    extent = np.ptp(tumor_points, axis=0).max()
    zoom = max(1, extent / chance.between(10, _SMALL_BOX - 4))
    # Cut at twice the resolution and averaged, so that a thin rim is dimmed and not broken up.
    doubled = tuple(2 * n for n in site.shape)
    fine = cut(donor, doubled, tumor_points.mean(0), zoom / 2 * random_axes(augmentation, chance), chance, warp=False)
    return Patch(functional.avg_pool3d(fine.images, 2), functional.avg_pool3d(fine.tissue, 2))


def _drawn_lesion(site: Patch, chance: Chance) -> Patch:
    """The site with an uneven ball in its middle: a ring or a solid nodule, with or without edema around it."""
    radius = _DIAMETER_MM[0] / 2 * (_DIAMETER_MM[1] / _DIAMETER_MM[0]) ** chance.random.random()
    rim = chance.between(0.9, 1.2 + 0.3 * radius) if chance.happens(0.75) else 2 * radius
    halo = chance.between(0.5, 5) if chance.happens(0.6) else 0
    stretches = np.exp(chance.random.normal(0, 0.12, 3)).tolist()
    shifts = chance.random.uniform(-0.5, 0.5, 3).tolist()
    z, y, x = (
        offset * stretch + shift
        for offset, stretch, shift in zip(chance.offsets(site.shape), stretches, shifts, strict=True)
    )
    unevenness = 1 + chance.smooth_noise(3, site.shape, 5) * chance.between(0, 0.25)
    if not halo:
        unevenness[2] = unevenness[1]
    distances = (z**2 + y**2 + x**2).sqrt() * unevenness
    edges = chance.per_channel([radius - rim, radius, radius + halo])
    centre, core, whole = ((edges - distances) / chance.between(0.3, 1.6) + 0.5).clamp(0, 1)
    centre = centre.minimum(core)
    whole = whole.maximum(core)
    parts = torch.stack([centre, whole - core, core - centre])

    brightness = chance.random.random(np.shape(_DARKEST))
    # Most real rims are faint: half of them have a z-score under 1.5.
    brightness[-1, T1CE] **= 2.5
    values = _DARKEST + brightness * np.subtract(_BRIGHTEST, _DARKEST)
    # A lesion this small may be lost in any sequence but the T1ce; its edema must show in the FLAIR.
    opacity = np.where(chance.random.random(4) < 0.2, 0, chance.random.uniform(0.7, 1, 4))
    opacity[[FLAIR, T1CE] if halo else [T1CE]] = chance.between(0.8, 1)
    painted = torch.einsum("pc,pzyx->czyx", chance.tensor(values), parts)
    painted += whole * chance.noise(site.images.shape) * chance.between(0, 0.25)
    images = site.images + (painted - whole * site.images) * chance.per_channel(opacity)
    return Patch(images, torch.cat([1 - whole[None], parts, torch.zeros_like(whole[None])]))


def remove_enhancement(patch: Patch) -> None:
    """Make the core look on the T1ce as it does on the T1, and call all of it non-enhancing."""
    core = patch.tissue[Tissue.NECROSIS] + patch.tissue[Tissue.ENHANCING]
    patch.images[T1CE].lerp_(patch.images[T1], _feathered(core))
    patch.tissue[Tissue.NECROSIS] = core
    patch.tissue[Tissue.ENHANCING] = 0


def change_contrast(patch: Patch, chance: Chance) -> None:
    """Make the tumor a little brighter or darker in each sequence."""
    patch.images.add_(patch.tumor() * chance.per_channel(chance.random.normal(0, _CONTRAST_SPREAD)))
