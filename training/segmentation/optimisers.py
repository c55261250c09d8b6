"""The optimisers that a recipe can name."""

from enum import StrEnum
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from bratskit.segmentation.architectures import CLASSES


class OptimiserName(StrEnum):
    ADAMW = "adamw"
    SGD = "sgd"
    MUON = "muon"
    """Muon for the hidden layers' kernels, and AdamW for the rest."""


def optimisers(name: OptimiserName, parameters: list[nn.Parameter], weight_decay: float) -> list[Optimizer]:
    """Optimisers that share the parameters out among them. The caller sets their learning rate at each step."""
    kernels = [p for p in parameters if p.ndim > 1]
    vectors: dict[str, Any] = {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0}
    if name is OptimiserName.SGD:
        return [torch.optim.SGD([{"params": kernels}, vectors], momentum=0.9, weight_decay=weight_decay)]
    hidden = [p for p in kernels if name is OptimiserName.MUON and len(p) > CLASSES]
    others = [p for p in kernels if not any(p is kernel for kernel in hidden)]
    adamw = torch.optim.AdamW([{"params": others}, vectors], betas=(0.9, 0.99), weight_decay=weight_decay, fused=True)
    if not hidden:
        return [adamw]
    matrices = [_matrix_that_follows(kernel) for kernel in hidden]
    return [adamw, torch.optim.Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")]


def _matrix_that_follows(kernel: nn.Parameter) -> Tensor:
    """Muon takes only matrices. This one shares the kernel's memory, and its gradient that of the kernel's gradient."""
    matrix = _as_matrix(kernel)

    def share_gradient(updated: Tensor) -> None:
        assert updated.grad is not None
        matrix.grad = _as_matrix(updated.grad)

    kernel.register_post_accumulate_grad_hook(share_gradient)  # type: ignore[no-untyped-call]
    return matrix


def _as_matrix(kernel: Tensor) -> Tensor:
    """One row for each filter, with its values in the order in which they lie in memory."""
    columns = kernel[0].numel()
    return kernel.detach().as_strided((len(kernel), columns), (columns, 1))
