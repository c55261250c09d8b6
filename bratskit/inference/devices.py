"""Choosing where a network runs."""

import math
import platform
import sys
from collections.abc import Mapping
from importlib.util import find_spec

import numpy as np

from bratskit.base.choices import Device
from bratskit.inference.graph import Layer
from bratskit.inference.nvidia import nvidia_driver
from bratskit.inference.runtime import Runtime

# From a fresh process to a first answer: importing torch, opening the GPU and loading its kernels.
GPU_START_SECONDS = 5.0


def present_gpu() -> Device | None:
    if nvidia_driver():
        return Device.CUDA
    return Device.MPS if sys.platform == "darwin" and platform.machine() == "arm64" else None


def choose_device(requested: Device, cpu_seconds: float = math.inf) -> tuple[Device, str | None]:
    """The device to use and, where that is the CPU in place of a GPU, the reason.

    `auto` takes a GPU unless the CPU, which needs about `cpu_seconds` for the work, is done before a GPU has started.
    """
    if requested is Device.AUTO and cpu_seconds < GPU_START_SECONDS:
        return Device.CPU, None
    wanted = (present_gpu() or Device.CPU) if requested is Device.AUTO else requested
    if wanted is Device.CPU:
        return wanted, None
    if not find_spec("torch"):
        return Device.CPU, f"{wanted} needs torch, which bratskit's 'gpu' extra installs"
    try:
        import torch

        torch.ones(1, device=wanted.value).sum().item()
    except (AssertionError, ImportError, OSError, RuntimeError) as error:
        return Device.CPU, gpu_failure(wanted, error)
    return wanted, None


def gpu_failure(device: Device, error: Exception) -> str:
    cause = str(error).partition("\n")[0].partition(". ")[0]
    return f"{device} could not be used ({cause})"


def release_memory(device: Device) -> None:
    """Hand back to other programs what torch keeps of a GPU's memory."""
    import torch

    (torch.cuda if device is Device.CUDA else torch.mps).empty_cache()


def load_runtime(
    parameters: Mapping[str, np.ndarray],
    device: Device,
    full_precision: bool = False,
    ranges: Mapping[Layer, np.ndarray] | None = None,
) -> Runtime:
    """The fastest runtime for a device. With its layers' `ranges`, a network may run in 8-bit integers."""
    if device is Device.CPU:
        from bratskit.inference.integer_runtime import IntegerRuntime
        from bratskit.inference.openvino_runtime import OpenVinoRuntime, prefers_integers

        if ranges and not full_precision and prefers_integers():
            return IntegerRuntime(parameters, ranges)
        return OpenVinoRuntime(parameters, full_precision)
    from bratskit.inference.torch_runtime import TorchRuntime

    return TorchRuntime(parameters, device.value, full_precision)
