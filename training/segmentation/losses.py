"""Losses on logits (batch, 4, *space) and class numbers (batch, *space)."""

import torch
from torch import Tensor
from torch.nn import functional

from bratskit.segmentation.architectures import CLASSES
from bratskit.segmentation.labels import TUMOR_PARTS, Region

_CLASS_IN_REGION = [[False] * len(Region), *([label in region.value for region in Region] for label in TUMOR_PARTS)]
_SMOOTHING_VOXELS = 20
_COARSER_LEVEL_WEIGHT = 0.4


def _flattened(logits: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
    """Log-probabilities and one-hot truth, as (batch, classes, voxels)."""
    truth = classes.flatten(1)[:, None] == torch.arange(CLASSES, device=classes.device)[:, None]
    return functional.log_softmax(logits.flatten(2).float().contiguous(), 1), truth.float()


def region_loss(logits: Tensor, classes: Tensor) -> Tensor:
    """Cross-entropy plus the Dice loss of the three regions that BraTS scores."""
    log_p, truth = _flattened(logits, classes)
    membership = torch.tensor(_CLASS_IN_REGION, dtype=torch.float32, device=logits.device).T
    p, g = membership @ log_p.exp(), membership @ truth
    # Dice is taken over a few patches at a time: one patch may hold no tumor, and a whole batch hides small ones.
    groups = [(2 * (a * b).sum((0, 2)), (a + b).sum((0, 2))) for a, b in zip(p.chunk(3), g.chunk(3), strict=True)]
    dice = torch.stack([(overlap + _SMOOTHING_VOXELS) / (total + _SMOOTHING_VOXELS) for overlap, total in groups])
    return 1 - dice.mean() - (log_p * truth).sum(1).mean()


def generalised_loss(logits: Tensor, classes: Tensor) -> Tensor:
    """Kermi et al.: weighted cross-entropy plus generalised Dice, each class weighted by 1 / its volume squared.

    The paper's cross-entropy would vanish with such weights, so it is divided by their sum over the voxels.
    """
    log_p, truth = _flattened(logits, classes)
    p, volumes = log_p.exp(), truth.sum((0, 2))
    weights = (volumes > 0) / volumes.clamp(min=1) ** 2
    cross_entropy = -(weights * (log_p * truth).sum((0, 2))).sum() / (weights * volumes).sum()
    return cross_entropy + 1 - 2 * (weights * (p * truth).sum((0, 2))).sum() / (weights * (p + truth).sum((0, 2))).sum()


def supervised_loss(name: str, levels: list[Tensor], classes: Tensor) -> Tensor:
    """The loss of each resolution's logits, finest first, against the classes sampled to match."""
    loss = {"regions": region_loss, "generalised": generalised_loss}[name]
    terms = []
    for level, logits in enumerate(levels):
        sampled = classes[:, *[slice(2**level // 2, None, 2**level)] * (classes.ndim - 1)]
        terms.append(loss(logits, sampled) * _COARSER_LEVEL_WEIGHT**level)
    return torch.stack(terms).sum()
