"""A network with its optimiser: one step at a time, and saved or restored without pickle."""

import ctypes
import json
import math
import platform
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from bratskit.base.files import staged_file
from bratskit.inference.torch_runtime import GraphModule, channels_last
from bratskit.segmentation.weights import Weights, save_weights
from training.segmentation.losses import supervised_loss
from training.segmentation.recipe import Recipe

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_WARM_UP = 0.03
_FINAL_RATE = 0.03
_MAX_GRADIENT_NORM = 2.0


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the hardware computes in; emulated bf16 would be slower than fp32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else None


def _keep_freed_memory() -> None:
    """Every step allocates its activations afresh, and glibc would have the kernel zero each of them again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)


class Learner:
    def __init__(self, recipe: Recipe, device: torch.device, start: Weights | None = None) -> None:
        self.recipe, self._device, self._network = recipe, device, recipe.network.network
        if device.type == "cpu":
            _keep_freed_memory()
        self.module = GraphModule(self._network.logits)
        if start:
            self.module.load_state_dict(
                {key: torch.tensor(array) for key, array in start.parameters.items()}, strict=False
            )
        for parameter in self.module.to(device).parameters():
            parameter.data = channels_last(parameter.data)
        self._forward = DistributedDataParallel(self.module) if torch.distributed.is_initialized() else self.module
        groups = [
            {"params": [p for p in self.module.parameters() if (p.ndim > 1) == is_kernel], "weight_decay": decay}
            for is_kernel, decay in ((True, recipe.weight_decay), (False, 0.0))
        ]
        self._optimiser: torch.optim.Optimizer = (
            torch.optim.SGD(groups, momentum=0.9)
            if recipe.optimiser == "sgd"
            else torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        )
        self._precision = mixed_precision(device)
        self._scaler = torch.GradScaler(device.type, enabled=self._precision is torch.float16)
        self._average: dict[str, Tensor] = {}
        self.steps, self.seconds, self._averaged = 0, 0.0, 0

    def step(self, images: Tensor, classes: Tensor, progress: float) -> Tensor:
        """One update, at the learning rate for a run that is `progress` (0 to 1) done."""
        rate = min(1, (progress + 1e-3) / _WARM_UP) * (
            _FINAL_RATE + (1 - _FINAL_RATE) * (1 + math.cos(math.pi * progress)) / 2
        )
        for group in self._optimiser.param_groups:
            group["lr"] = self.recipe.learning_rate * rate
        given = {self._network.images: channels_last(images.to(self._device, non_blocking=True))}
        with torch.autocast(self._device.type, self._precision, enabled=self._precision is not None):
            logits = self._forward(given, self._network.logits)
        loss = supervised_loss(self.recipe.loss, logits, classes.to(self._device, non_blocking=True))
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        self._scaler.unscale_(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self.module.parameters(), _MAX_GRADIENT_NORM)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self.steps += 1
        if progress > 1 - self.recipe.average_last:
            self._averaged += 1
            for key, value in self.module.state_dict().items():
                self._average[key] = self._average.get(key, value.float()).lerp(value.float(), 1 / self._averaged)
        return loss.detach()

    def save_weights(self, target: Path) -> None:
        """Kernels are stored in 16 bits, which halves the file and changes no result."""
        state = self._average or self.module.state_dict()
        arrays = {
            key: (value.half() if value.ndim > 1 else value).contiguous().cpu().numpy() for key, value in state.items()
        }
        with staged_file(target) as path:
            save_weights(path, self.recipe.network, arrays)

    def save_checkpoint(self, target: Path) -> None:
        parts = {"module": self.module.state_dict(), "average": self._average, **self._optimiser.state_dict()["state"]}
        tensors = {
            f"{part}/{key}": value.contiguous().cpu() for part, state in parts.items() for key, value in state.items()
        }
        counters = json.dumps([self.steps, self.seconds, self._averaged, self._scaler.state_dict()])
        with staged_file(target) as path:
            save_file(tensors, path, {"counters": counters})

    def load_checkpoint(self, path: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        with safe_open(path, "pt", device=str(self._device)) as file:
            self.steps, self.seconds, self._averaged, scaler = json.loads(file.metadata()["counters"])
            for name in file.keys():  # noqa: SIM118
                part, key = name.split("/")
                # The fused optimiser pairs moments with parameters by position in memory.
                parts.setdefault(part, {})[key] = channels_last(file.get_tensor(name).clone())
        self.module.load_state_dict(parts.pop("module"))
        self._average = parts.pop("average", {})
        self._scaler.load_state_dict(scaler)
        self._optimiser.load_state_dict(
            self._optimiser.state_dict() | {"state": {int(i): state for i, state in parts.items()}}
        )
