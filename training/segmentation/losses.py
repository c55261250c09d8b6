"""Losses that learn from whatever is known about each voxel: its class, or only that it is tumor."""

from enum import StrEnum

import torch
from torch import Tensor, nn

from bratskit.segmentation.labels import Region
from training.segmentation.tissues import RIGHT_CLASSES

_CLASSES_OF_REGION = [[False, *region.holds_parts] for region in Region]
# A patch without a region scores 1 only while the network finds far less of it than this.
_SMOOTHING_VOXELS = 100
_CROSS_ENTROPY_WEIGHT = 2
_COARSER_LEVEL_WEIGHT = 0.4
_IMPOSSIBLE = -1e4


class LossName(StrEnum):
    REGIONS = "regions"
    """Cross-entropy plus the Dice loss of the three regions that BraTS scores, in each patch."""
    GENERALISED = "generalised"
    """Kermi et al.: weighted cross-entropy plus generalised Dice, each class weighted by 1 / its volume squared."""


class Loss(nn.Module):
    """The loss of a batch that was cut as `patches` patches, each of which may hold several slices."""

    right_classes: Tensor
    regions: Tensor

    def __init__(self, name: LossName, patches: int) -> None:
        super().__init__()
        self._of_level = self._regions if name is LossName.REGIONS else self._generalised
        self._patches = patches
        self.register_buffer("right_classes", torch.tensor(RIGHT_CLASSES, dtype=torch.float32))
        self.register_buffer("regions", torch.tensor(_CLASSES_OF_REGION, dtype=torch.float32))

    def forward(self, levels: list[Tensor], targets: Tensor, emphasis: Tensor) -> Tensor:
        """`levels` holds logits (n, 4, *space), finest first; the targets (n, *space) are sampled to match each."""
        terms = []
        for level, logits in enumerate(levels):
            sampled = (slice(None), *[slice(2**level // 2, None, 2**level)] * (targets.ndim - 1))
            log_p = logits.movedim(1, -1).reshape(self._patches, -1, logits.shape[1]).float().log_softmax(-1)
            is_right = self.right_classes[targets[sampled].reshape(self._patches, -1).long()]
            weights = emphasis[sampled].reshape(self._patches, -1)
            terms.append(self._of_level(log_p, is_right, weights, level) * _COARSER_LEVEL_WEIGHT**level)
        return torch.stack(terms).sum()

    def _regions(self, log_p: Tensor, is_right: Tensor, weights: Tensor, level: int) -> Tensor:
        cross_entropy = -(weights * torch.where(is_right > 0, log_p, _IMPOSSIBLE).logsumexp(-1)).mean()
        p = log_p.exp()
        right_count = is_right.sum(-1)
        smoothing = _SMOOTHING_VOXELS / 4**level
        scores = []
        for members in self.regions.unbind():
            # A voxel counts for a region if all of its right classes lie inside it, or none does.
            right_inside = (is_right * members).sum(-1)
            truth = (right_inside == right_count).float()
            found = torch.where((right_inside == 0) | (truth > 0), (p * members).sum(-1), 0)
            scores.append((2 * (found * truth).sum(1) + smoothing) / ((found + truth).sum(1) + smoothing))
        return 1 - torch.stack(scores).mean() + _CROSS_ENTROPY_WEIGHT * cross_entropy

    def _generalised(self, log_p: Tensor, is_right: Tensor, weights: Tensor, level: int) -> Tensor:
        """The paper's cross-entropy would vanish with such weights, so it is divided by their sum over the voxels."""
        is_known = is_right.sum(-1, keepdim=True) == 1
        truth = torch.where(is_known, is_right, 0).flatten(0, 1)
        p = torch.where(is_known, log_p.exp(), 0).flatten(0, 1)
        volumes = truth.sum(0)
        class_weights = torch.where(volumes > 0, volumes.clamp(min=1) ** -2, 0)
        cross_entropy = -(class_weights * (log_p.flatten(0, 1) * truth).sum(0)).sum() / (class_weights * volumes).sum()
        dice = 2 * (class_weights * (p * truth).sum(0)).sum() / (class_weights * (p + truth).sum(0)).sum()
        return cross_entropy + 1 - dice
