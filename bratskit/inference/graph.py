"""A network as a list of layers, free of any runtime.

Importing torch takes longer than a whole CPU run, so each architecture is written once against this
graph, and torch and OpenVINO each build it. Tensors are (batch, channels, *space).
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

NORM_EPSILON = 1e-5


class Op(Enum):
    INPUT = auto()
    CONV = auto()
    UP_CONV = auto()
    BATCH_NORM = auto()
    INSTANCE_NORM = auto()
    RELU = auto()
    PRELU = auto()
    MAX_POOL = auto()
    UPSAMPLE = auto()
    CONCAT = auto()
    ADD = auto()
    SOFTMAX = auto()


@dataclass(frozen=True, eq=False)
class Layer:
    """One operation and its output. `scale` is the number of input voxels along the side of one of its own."""

    op: Op
    channels: int
    dimensions: int
    scale: int = 1
    inputs: tuple["Layer", ...] = ()
    name: str = ""
    kernel: int = 1
    stride: int = 1
    bias: bool = False

    @property
    def padding(self) -> tuple[int, int]:
        """Before and after, so that the output is exactly the input's size divided or multiplied by the stride."""
        before = (self.kernel - 1) // 2
        return before, max(before, self.kernel - self.stride - before)

    @property
    def output_padding(self) -> int:
        return self.stride - self.kernel + sum(self.padding)

    def _then(self, op: Op, *others: "Layer") -> "Layer":
        return Layer(op, self.channels, self.dimensions, self.scale, (self, *others))

    def conv(self, name: str, channels: int, kernel: int = 3, stride: int = 1, bias: bool = True) -> "Layer":
        return Layer(Op.CONV, channels, self.dimensions, self.scale * stride, (self,), name, kernel, stride, bias)

    def up_conv(self, name: str, channels: int, kernel: int = 2, stride: int = 2, bias: bool = True) -> "Layer":
        return Layer(Op.UP_CONV, channels, self.dimensions, self.scale // stride, (self,), name, kernel, stride, bias)

    def batch_norm(self, name: str) -> "Layer":
        return replace(self._then(Op.BATCH_NORM), name=name)

    def instance_norm(self) -> "Layer":
        return self._then(Op.INSTANCE_NORM)

    def relu(self) -> "Layer":
        return self._then(Op.RELU)

    def prelu(self, name: str) -> "Layer":
        return replace(self._then(Op.PRELU), name=name)

    def max_pool(self, kernel: int = 2) -> "Layer":
        return replace(self._then(Op.MAX_POOL), scale=self.scale * 2, kernel=kernel, stride=2)

    def upsample(self) -> "Layer":
        return replace(self._then(Op.UPSAMPLE), scale=self.scale // 2, stride=2)

    def concat(self, other: "Layer") -> "Layer":
        return replace(self._then(Op.CONCAT, other), channels=self.channels + other.channels)

    def __add__(self, other: "Layer") -> "Layer":
        return self._then(Op.ADD, other)

    def softmax(self) -> "Layer":
        return self._then(Op.SOFTMAX)

    def parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        per_channel = {
            Op.BATCH_NORM: ["weight", "bias", "running_mean", "running_var"],
            Op.PRELU: ["weight"],
        }.get(self.op, ["bias"] if self.bias else [])
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(per_channel, (self.channels,))
        if self.op in (Op.CONV, Op.UP_CONV):
            channels = (self.channels, self.inputs[0].channels)
            shapes["weight"] = (channels if self.op is Op.CONV else channels[::-1]) + (self.kernel,) * self.dimensions
        return {f"{self.name}.{key}": shape for key, shape in shapes.items()}


def layers_of(outputs: Iterable[Layer], given: Iterable[Layer] = ()) -> list[Layer]:
    """The layers to compute, in order, to get the outputs from the given ones."""
    order: list[Layer] = []
    seen = set(given)

    def visit(layer: Layer) -> None:
        if layer not in seen:
            seen.add(layer)
            for source in layer.inputs:
                visit(source)
            order.append(layer)

    for output in outputs:
        visit(output)
    return order


def parameter_shapes(outputs: Iterable[Layer]) -> dict[str, tuple[int, ...]]:
    return {key: shape for layer in layers_of(outputs) for key, shape in layer.parameter_shapes().items()}


def evaluate[T](outputs: tuple[Layer, ...], given: Mapping[Layer, T], apply: Callable[[Layer, list[T]], T]) -> list[T]:
    """Walk the graph with a runtime's own operations, dropping each value after its last use."""
    order = layers_of(outputs, given)
    uses = Counter([*outputs, *(source for layer in order for source in layer.inputs)])
    values = dict(given)
    for layer in order:
        values[layer] = apply(layer, [values[source] for source in layer.inputs])
        for source in layer.inputs:
            uses[source] -= 1
            if not uses[source]:
                del values[source]
    return [values[output] for output in outputs]
