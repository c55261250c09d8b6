"""MONAI, which does not import beside torch 2.16 by itself."""

import torch

# MONAI 1.6 puts this decorator, which torch has removed, on a network that we do not use.
torch.jit.interface = lambda interface: interface

import monai  # noqa: E402

__all__ = ["monai"]
