"""The U-Nets. Each takes the four sequences, and gives background, necrosis, edema and enhancing tumor."""

from dataclasses import dataclass

from bratskit.inference.graph import Layer, Op
from bratskit.segmentation.labels import TUMOR_PARTS
from bratskit.study.sequences import Sequence

CLASSES = 1 + len(TUMOR_PARTS)
# The click network also sees the present mask's parts, and where the user has asked for each class.
CLICK_CHANNELS = len(Sequence) + len(TUMOR_PARTS) + CLASSES
# A click's map falls to 1/e over this distance.
CLICK_REACH_MM = 6


@dataclass(frozen=True)
class UNet:
    """`logits` run from full resolution down; there is more than one only with deep supervision."""

    images: Layer
    logits: tuple[Layer, ...]
    probabilities: tuple[Layer, ...]
    side_multiple: int


def _conv_relu_norm(x: Layer, name: str, step: int, width: int, kernel: int = 3, stride: int = 1) -> Layer:
    return x.conv(f"{name}_conv{step}", width, kernel, stride).relu().batch_norm(f"{name}_norm{step}")


def _unet(images: Layer, logits: list[Layer], levels: int) -> UNet:
    return UNet(images, tuple(logits), tuple(layer.softmax() for layer in logits), 2 ** (levels - 1))


def unet3d(widths: tuple[int, ...], deep_supervision: bool) -> UNet:
    """Baid et al. (2018): two convolutions a level, each followed by ReLU and batch normalisation."""

    def double_conv(x: Layer, name: str, width: int) -> Layer:
        for step in (1, 2):
            x = _conv_relu_norm(x, name, step, width)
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


def click_unet(widths: tuple[int, ...]) -> UNet:
    """A 3D U-Net that is light enough to answer a click: it does nearly all of its work at 2 mm and coarser."""
    x = images = Layer(Op.INPUT, CLICK_CHANNELS, dimensions=3)
    skips = [_conv_relu_norm(images, "encoder0", 1, widths[0], kernel=1)]
    for level, width in enumerate(widths[1:], 1):
        x = _conv_relu_norm(x, f"down{level}", 1, width, kernel=2, stride=2)
        for step in (1, 2) if level > 1 else (1,):
            x = _conv_relu_norm(x, f"encoder{level}", step, width)
        skips.append(x)
    logits: list[Layer] = []
    for level, width in reversed(list(enumerate(widths[:-1]))):
        x = x.up_conv(f"up{level}", width) + skips[level]
        for step in (1, 2) if level else (1,):
            x = _conv_relu_norm(x, f"decoder{level}", step, width)
        logits.insert(0, x.conv(f"head{level}", CLASSES, kernel=1))
    return _unet(images, logits[:3], len(widths))
