"""Training throughput beside a plain MONAI pipeline: python -m Testing.benchmarks.training_speed CASES

Both fit the same 3D network on batches of four 64 mm patches, in the same precision, from cases that were prepared
beforehand. The plain pipeline is that of MONAI's BraTS tutorial, with a CacheDataset; ours augments far more.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torch

from bratskit.inference.torch_runtime import GraphModule
from Testing.benchmarks.timing import timed_call
from Testing.support.monai_peer import monai
from training.cases import find_cases
from training.segmentation.batches import Batches
from training.segmentation.cache import cache_cases
from training.segmentation.learner import Learner, mixed_precision
from training.segmentation.recipe import load_recipe
from training.segmentation.volumes import load_volumes

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
STEPS = 100 if torch.cuda.is_available() else 6


def plain_step(cases, recipe):
    keys, network = ["image", "label"], recipe.network.network
    transforms = monai.transforms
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
    cached = monai.data.CacheDataset(files, transforms.Compose(chain), progress=False)
    endless = torch.utils.data.RandomSampler(cached, replacement=True, num_samples=10 * STEPS)
    batches = iter(monai.data.DataLoader(cached, sampler=endless, num_workers=os.cpu_count() // 2))
    precision = mixed_precision(DEVICE)
    module = GraphModule(network.logits[:1]).to(DEVICE)
    optimiser, loss = torch.optim.AdamW(module.parameters()), monai.losses.DiceCELoss(to_onehot_y=True, softmax=True)

    def step():
        images, labels = (tensor.as_tensor().to(DEVICE) for tensor in map(next(batches).get, keys))
        optimiser.zero_grad()
        with torch.autocast(DEVICE.type, precision, enabled=precision is not None):
            value = loss(module({network.images: images}, network.logits[:1])[0], labels)
        value.backward()
        optimiser.step()
        return value.item()

    return step


def our_step(cases, recipe, cache):
    learner = Learner(recipe, DEVICE)
    batches = Batches(load_volumes(cache_cases(cases, recipe.network, cache, True), DEVICE), recipe, 0, DEVICE)
    return lambda: learner.step(batches.batch(learner.steps), 0.5).item()


def main(folder):
    cases = find_cases(Path(folder))[:8]
    recipe = replace(load_recipe("default"), patch=[64, 64, 64], batch=4)
    with tempfile.TemporaryDirectory() as cache:
        rates = []
        # The plain pipeline goes first, since ours retunes this process's allocator.
        for make in (lambda: plain_step(cases, recipe), lambda: our_step(cases, recipe, Path(cache))):
            step = make()
            timed_call(step, 2)
            rates.append(recipe.batch / timed_call(step, STEPS))
    plain, ours = rates
    precision = mixed_precision(DEVICE) or torch.float32
    print(f"{DEVICE}, {precision}: {ours:.2f} patches a second against {plain:.2f}, {ours / plain:.1f}x")


if __name__ == "__main__":
    main(sys.argv[1])
