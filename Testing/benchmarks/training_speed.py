"""Training throughput beside a plain MONAI pipeline: python -m Testing.benchmarks.training_speed CASES

Both fit the same 3D network on batches of four 64 mm patches. The plain pipeline is that of MONAI's BraTS tutorial:
it reads and normalises a case for each batch, in loader processes, and uses mixed precision on a GPU only.
"""

import os
import sys
import tempfile
from itertools import count
from pathlib import Path

import monai
import torch
from monai import transforms

from bratskit.inference.torch_runtime import GraphModule
from Testing.benchmarks.timing import timed_call
from training.cases import find_cases
from training.segmentation.cache import cache_cases
from training.segmentation.fit import batch_loader
from training.segmentation.learner import Learner
from training.segmentation.recipe import load_recipe

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
STEPS = 100 if torch.cuda.is_available() else 6


def plain_step(cases, recipe):
    keys, network = ["image", "label"], recipe.network.network
    chain = [
        transforms.LoadImaged(keys, ensure_channel_first=True),
        transforms.NormalizeIntensityd("image", nonzero=True, channel_wise=True),
        transforms.MapLabelValued("label", [4], [3]),
        transforms.RandCropByPosNegLabeld(keys, "label", recipe.patch, num_samples=recipe.batch),
        transforms.RandFlipd(keys, 0.5),
        transforms.RandScaleIntensityd("image", 0.1, 1),
    ]
    files = [
        {"image": [next(c.images.glob(f"*_{s}.nii.gz")) for s in ("flair", "t1", "t1ce", "t2")], "label": c.mask}
        for c in cases
    ]
    batches = iter(
        monai.data.DataLoader(
            monai.data.Dataset(files * 100, transforms.Compose(chain)), num_workers=os.cpu_count() // 2
        )
    )
    module = GraphModule(network.logits[:1]).to(DEVICE)
    optimiser, loss = torch.optim.AdamW(module.parameters()), monai.losses.DiceCELoss(to_onehot_y=True, softmax=True)

    def step():
        images, labels = (tensor.as_tensor().to(DEVICE) for tensor in map(next(batches).get, keys))
        optimiser.zero_grad()
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=DEVICE.type == "cuda"):
            value = loss(module({network.images: images}, network.logits[:1])[0], labels)
        value.backward()
        optimiser.step()
        return value.item()

    return step


def our_step(cases, recipe, cache):
    learner, batches = (
        Learner(recipe, DEVICE),
        iter(batch_loader(cache_cases(cases, recipe.network, cache, True), recipe, 0, count(), DEVICE, 1)),
    )
    return lambda: learner.step(*next(batches), 0.5).item()


def main(folder):
    cases, recipe = find_cases(Path(folder))[:8], load_recipe("default")
    with tempfile.TemporaryDirectory() as cache:
        rates = []
        # The plain pipeline goes first, since ours retunes this process's allocator.
        for make in (lambda: plain_step(cases, recipe), lambda: our_step(cases, recipe, Path(cache))):
            step = make()
            timed_call(step, 2)
            rates.append(recipe.batch / timed_call(step, STEPS))
    print(f"{DEVICE}: {rates[1]:.2f} patches a second against {rates[0]:.2f}, {rates[1] / rates[0]:.1f}x")


if __name__ == "__main__":
    main(sys.argv[1])
