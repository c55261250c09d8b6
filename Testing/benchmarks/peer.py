"""Two MONAI pipelines for BraTS, files to file: python -m Testing.benchmarks.peer bundle|auto3dseg CASE OUT

`bundle` is the model zoo's brats_mri_segmentation, and `auto3dseg` the network of SlicerMONAIAuto3DSeg.
Their weights are random, so only their time and memory mean anything.
"""

import sys
from pathlib import Path

import nibabel
import numpy as np
import torch

from Testing.support.monai_peer import monai


def make_peer(name, device="cpu"):
    steps = [
        monai.transforms.LoadImage(ensure_channel_first=True),
        monai.transforms.NormalizeIntensity(nonzero=True, channel_wise=True),
    ]
    if name == "bundle":
        network = monai.networks.nets.SegResNet(3, 16, 4, 3, blocks_down=(1, 2, 2, 4), blocks_up=(1, 1, 1))
        window = {"roi_size": (240, 240, 160), "overlap": 0.5}
    else:
        network = monai.networks.nets.SegResNetDS(3, 32, 4, 3, norm="instance", blocks_down=(1, 2, 2, 4, 4))
        window = {"roi_size": (224, 224, 144), "overlap": 0.625, "mode": "gaussian"}
        steps.insert(1, monai.transforms.CropForeground(margin=10, allow_smaller=True))
    network.to(device).eval()

    @torch.inference_mode()
    def run(case, out):
        images = monai.transforms.Compose(steps, map_items=False)(
            [next(Path(case).glob(f"*_{s}.nii.gz")) for s in ("t1ce", "t1", "t2", "flair")]
        )
        with torch.autocast(device, enabled=device != "cpu"):
            logits = monai.inferers.SlidingWindowInferer(**window)(images.as_tensor()[None].to(device), network)
        regions = (logits[0] > 0).cpu().numpy()
        # Random weights give noise everywhere, which would compress far more slowly than a tumor does.
        labels = np.zeros(regions.shape[1:], np.uint8)
        labels[60:100, 60:100, 60:100] = regions[0, 60:100, 60:100, 60:100]
        nibabel.save(nibabel.Nifti1Image(labels, np.eye(4)), out)

    return run


if __name__ == "__main__":
    make_peer(sys.argv[1])(*sys.argv[2:])
