"""A network with its optimiser: one step at a time, and saved or restored without pickle."""

import json
import math
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, fx, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer

from bratskit.base.files import staged_file
from bratskit.base.memory import tune_heap_for_arrays
from bratskit.inference.torch_runtime import GraphModule, channels_last
from bratskit.segmentation.architectures import UNet
from bratskit.segmentation.weights import Weights, save_weights
from training.segmentation.batches import Batch
from training.segmentation.losses import Loss
from training.segmentation.optimisers import optimisers
from training.segmentation.recipe import Recipe

_WARM_UP = 0.03
_FINAL_RATE = 0.02
_MAX_GRADIENT_NORM = 2.0


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the hardware computes in; emulated bf16 would be slower than fp32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else None


def _is_worth_compiling(device: torch.device) -> bool:
    """Compiling fuses the normalisations and the loss, which otherwise take longer than the convolutions."""
    return device.type == "cuda" and bool(find_spec("triton")) and torch.cuda.get_device_capability(device) >= (8, 0)


class _Logits(nn.Module):
    """The network as a function of one tensor, which torch can trace."""

    def __init__(self, module: GraphModule, network: UNet) -> None:
        super().__init__()
        self.layers = module
        self._network = network

    def forward(self, inputs: Tensor) -> list[Tensor]:
        return self.layers({self._network.images: inputs}, self._network.logits)


class _Objective(nn.Module):
    """From a batch to its loss and the finest logits."""

    def __init__(self, module: GraphModule, recipe: Recipe, precision: torch.dtype | None) -> None:
        super().__init__()
        self.logits = fx.symbolic_trace(_Logits(module, recipe.network.network))
        self.loss = Loss(recipe.loss, recipe.batch)
        self._precision = precision

    def forward(self, inputs: Tensor, targets: Tensor, emphasis: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(inputs.device.type, self._precision, enabled=self._precision is not None):
            levels = self.logits(inputs)
        return self.loss(levels, targets, emphasis), levels[0].detach()


class Learner:
    """`steps` and `seconds` count what the run has used so far, also before it was resumed.

    A recent NVIDIA GPU always compiles the network, and any other device does if `compiled` is set.
    """

    def __init__(
        self, recipe: Recipe, device: torch.device, start: Weights | None = None, compiled: bool = False
    ) -> None:
        self.recipe = recipe
        self.steps = 0
        self.seconds = 0.0
        self.last_logits: Tensor | None = None
        self._device = device
        self._average: dict[str, Tensor] = {}
        self._averaged = 0
        if device.type == "cpu":
            tune_heap_for_arrays()
        self.module = GraphModule(recipe.network.network.logits).train(not recipe.frozen_statistics)
        if start:
            state = {key: torch.tensor(array) for key, array in start.parameters.items()}
            self.module.load_state_dict(state, strict=False)
        for parameter in self.module.to(device).parameters():
            parameter.data = channels_last(parameter.data)
        precision = mixed_precision(device)
        objective: nn.Module = _Objective(self.module, recipe, precision).to(device)
        if torch.distributed.is_initialized():
            objective = DistributedDataParallel(objective)
        self._objective: Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]] = objective
        if compiled or _is_worth_compiling(device):
            self._objective = torch.compile(objective, dynamic=False)
        self._optimisers = optimisers(recipe.optimiser, list(self.module.parameters()), recipe.weight_decay)
        self._scaler = torch.GradScaler(device.type, enabled=precision is torch.float16)

    def step(self, batch: Batch, progress: float) -> Tensor:
        """One update, at the learning rate for a run that is `progress` (0 to 1) done. Returns the loss."""
        warm_up = min(1, (progress + 1e-3) / _WARM_UP)
        decay = _FINAL_RATE + (1 - _FINAL_RATE) * (1 + math.cos(math.pi * progress)) / 2
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.recipe.learning_rate * warm_up * decay
        loss, self.last_logits = self._objective(channels_last(batch.inputs), batch.targets, batch.emphasis)
        self.module.zero_grad()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(self.module.parameters(), _MAX_GRADIENT_NORM)
        for optimiser in self._optimisers:
            self._scaler.step(optimiser)
        self._scaler.update()
        self.steps += 1
        if progress > 1 - self.recipe.average_last:
            self._add_to_average()
        return loss.detach()

    def _add_to_average(self) -> None:
        state = {key: value for key, value in self.module.state_dict().items() if value.is_floating_point()}
        self._average = self._average or {key: value.clone() for key, value in state.items()}
        self._averaged += 1
        torch._foreach_lerp_([self._average[key] for key in state], list(state.values()), 1 / self._averaged)

    def save_weights(self, target: Path, seen_cases: Iterable[str]) -> None:
        """Kernels are stored in 16 bits, which halves the file and changes no result."""
        state = dict(self._average or self.module.state_dict())
        for key in self.recipe.network.network.logits[0].parameter_shapes():
            state[key] = state[key] / self.recipe.temperature
        arrays = {
            key: (value.half() if value.ndim > 1 else value).contiguous().cpu().numpy() for key, value in state.items()
        }
        with staged_file(target) as path:
            save_weights(path, self.recipe.network, arrays, seen_cases)

    def save_checkpoint(self, target: Path) -> None:
        parts = {"module": self.module.state_dict(), "average": self._average}
        for number, (optimiser, parameter) in enumerate(self._optimised()):
            parts[str(number)] = optimiser.state[parameter]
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
        for number, (optimiser, parameter) in enumerate(self._optimised()):
            optimiser.state[parameter] = parts.get(str(number), {})

    def _optimised(self) -> list[tuple[Optimizer, Tensor]]:
        """Each parameter with its optimiser, in the order in which a checkpoint numbers them."""
        groups = [(optimiser, group) for optimiser in self._optimisers for group in optimiser.param_groups]
        return [(optimiser, parameter) for optimiser, group in groups for parameter in group["params"]]
