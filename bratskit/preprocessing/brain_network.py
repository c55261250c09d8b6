"""The layers of deepbet's two brain-extraction networks (Fisch et al., 2024): a 3D LinkNet."""

from functools import cache

from bratskit.inference.graph import Layer, Op

_WIDTHS = (16, 32, 64, 128)


@cache
def linknet() -> tuple[Layer, Layer]:
    """The image, and the probabilities of not-brain and brain."""

    def activated(x: Layer) -> Layer:
        return x.instance_norm().relu()

    def residual(x: Layer, name: str, width: int) -> Layer:
        stride = width // x.channels
        shortcut = x if stride == 1 else x.conv(f"{name}_shortcut", width, 1, stride, bias=False).instance_norm()
        x = activated(x.conv(f"{name}_conv1", width, 3, stride, bias=False))
        return (x.conv(f"{name}_conv2", width, bias=False).instance_norm() + shortcut).relu()

    def expand(x: Layer, name: str, to: Layer) -> Layer:
        x = activated(x.conv(f"{name}_narrow", x.channels // 4, 1, bias=False))
        x = activated(x.up_conv(f"{name}_grow", x.channels, 3, x.scale // to.scale, bias=False))
        return activated(x.conv(f"{name}_widen", to.channels, 1, bias=False)) + to

    image = Layer(Op.INPUT, 1, dimensions=3)
    x = activated(image.conv("stem", _WIDTHS[0], 7, 2, bias=False)).max_pool(3)
    skips = []
    for level, width in enumerate(_WIDTHS):
        skips.append(x)
        x = residual(residual(x, f"down{level}_block1", width), f"down{level}_block2", width)
    for level, skip in enumerate(reversed(skips)):
        x = expand(x, f"up{level}", skip)
    x = activated(activated(x.up_conv("head_grow", 8, 3)).conv("head_conv", 8))
    return image, x.up_conv("head_out", 2).softmax()
