"""The two U-Nets. Both take the four sequences, and give background, necrosis, edema and enhancing tumor."""

from dataclasses import dataclass

from bratskit.inference.graph import Layer, Op
from bratskit.segmentation.labels import TUMOR_PARTS
from bratskit.study.sequences import Sequence

CLASSES = 1 + len(TUMOR_PARTS)


@dataclass(frozen=True)
class UNet:
    """`logits` run from full resolution down; there is more than one only with deep supervision."""

    images: Layer
    logits: tuple[Layer, ...]
    probabilities: tuple[Layer, ...]
    side_multiple: int


def _unet(images: Layer, logits: list[Layer], levels: int) -> UNet:
    return UNet(images, tuple(logits), tuple(layer.softmax() for layer in logits), 2 ** (levels - 1))


def unet3d(widths: tuple[int, ...], deep_supervision: bool) -> UNet:
    """Baid et al. (2018): two convolutions a level, each followed by ReLU and batch normalisation."""

    def double_conv(x: Layer, name: str, width: int) -> Layer:
        for step in (1, 2):
            x = x.conv(f"{name}_conv{step}", width).relu().batch_norm(f"{name}_norm{step}")
        return x

    x = images = Layer(Op.INPUT, len(Sequence), dimensions=3)
    skips = []
    for level, width in enumerate(widths):
        x = double_conv(x.max_pool() if level else x, f"encoder{level}", width)
        skips.append(x)
    logits: list[Layer] = []
    for level, width in reversed(list(enumerate(widths[:-1]))):
        x = double_conv(x.up_conv(f"up{level}", width).concat(skips[level]), f"decoder{level}", width)
        logits.insert(0, x.conv(f"head{level}", CLASSES, kernel=1))
    return _unet(images, logits if deep_supervision else logits[:1], len(widths))


def unet2d(widths: tuple[int, ...]) -> UNet:
    """Kermi et al. (2018): pre-activated residual blocks with PReLU, on axial slices."""

    def residual(x: Layer, name: str, width: int) -> Layer:
        shortcut = x if x.channels == width else x.conv(f"{name}_shortcut", width, kernel=1, bias=False)
        for step in (1, 2):
            x = x.batch_norm(f"{name}_norm{step}").prelu(f"{name}_prelu{step}").conv(f"{name}_conv{step}", width)
        return x + shortcut

    images = Layer(Op.INPUT, len(Sequence), dimensions=2)
    x = images.conv("stem", widths[0], kernel=2)
    skips = []
    for level, width in enumerate(widths):
        x = residual(x.conv(f"down{level}", width, kernel=2, stride=2) if level else x, f"encoder{level}", width)
        skips.append(x)
    for level, width in reversed(list(enumerate(widths[:-1]))):
        x = residual(x.upsample().conv(f"up{level}", width, kernel=2).concat(skips[level]), f"decoder{level}", width)
    return _unet(images, [x.batch_norm("head_norm").prelu("head_prelu").conv("head0", CLASSES, kernel=1)], len(widths))
