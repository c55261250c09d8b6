"""Convert the TorchScript networks in deepbet's wheel to the safetensors files that bratskit ships.

Today's torch no longer reads TorchScript, so this needs an environment of its own.

pip install torch==2.13.0
pip download --no-deps deepbet==1.0.2
python -m training.convert_deepbet deepbet-1.0.2-py3-none-any.whl
"""

import sys
import zipfile
from io import BytesIO

import torch
from safetensors.numpy import save_file

from bratskit.inference.graph import parameter_shapes
from bratskit.preprocessing.brain_network import linknet
from bratskit.preprocessing.skull_stripping import BRAIN_WEIGHTS, LOCATOR_WEIGHTS

_RENAMES = {
    "init.0": "stem",
    ".block": "_block",
    ".double_conv.0": "_conv1",
    ".double_conv.3": "_conv2",
    ".downsample.0": "_shortcut",
    ".conv1.0": "_narrow",
    ".tp_conv.0": "_grow",
    ".conv2.0": "_widen",
    "tp_conv1.0": "head_grow",
    "conv.0": "head_conv",
    "tp_conv2": "head_out",
}


def _renamed(key: str) -> str:
    for theirs, ours in _RENAMES.items():
        key = key.replace(theirs, ours)
    return key


def convert(wheel: str) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for name, target in (("bbox_model", LOCATOR_WEIGHTS), ("model", BRAIN_WEIGHTS)):
            state = torch.jit.load(BytesIO(archive.read(f"data/models/{name}.pt"))).state_dict()  # type: ignore[attr-defined]
            arrays = {_renamed(key): tensor.half().contiguous().numpy() for key, tensor in state.items()}
            if {key: array.shape for key, array in arrays.items()} != parameter_shapes(linknet()[1:]):
                sys.exit(f"{name} does not fit bratskit's layers")
            save_file(arrays, target)


if __name__ == "__main__":
    convert(sys.argv[1])
