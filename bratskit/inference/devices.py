"""Choosing where a network runs."""

import platform
import sys
from collections.abc import Mapping
from importlib.util import find_spec

import numpy as np

from bratskit.base.choices import Device
from bratskit.inference.nvidia import nvidia_driver
from bratskit.inference.runtime import Runtime


def present_gpu() -> Device | None:
    if nvidia_driver():
        return Device.CUDA
    return Device.MPS if sys.platform == "darwin" and platform.machine() == "arm64" else None


def choose_device(requested: Device) -> tuple[Device, str | None]:
    """The device to use and, where that is the CPU in place of a GPU, the reason."""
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


def load_runtime(parameters: Mapping[str, np.ndarray], device: Device, full_precision: bool = False) -> Runtime:
    if device is Device.CPU:
        from bratskit.inference.openvino_runtime import OpenVinoRuntime

        return OpenVinoRuntime(parameters, full_precision)
    from bratskit.inference.torch_runtime import TorchRuntime

    return TorchRuntime(parameters, device.value, full_precision)
