"""Us beside the peers, files in to files out: python -m Testing.benchmarks.peers CASE [RAW_STUDY...]

CASE is a BraTS 2018 folder with its mask.
"""

import sys
import tempfile
from pathlib import Path

import bratskit
from bratskit.inference.openvino_runtime import OpenVinoRuntime
from bratskit.radiomics.features import region_mask
from bratskit.spatial.geometry import Grid, labels_on
from Testing.benchmarks.timing import processor, timed_call, timed_process
from Testing.support.pyradiomics_reference import reference_extractor
from Testing.support.studies import agreement, array

RUNS = 3


def segmentation(case, raw_studies, out):
    """Each pipeline's median of the same number of runs. The peers compute in fp32, as they are published."""

    def report(name, seconds, gigabytes):
        print(f"| {name} | {seconds:.2f} s | {gigabytes:.2f} GB | {fastest / seconds:.1f}x |", flush=True)

    def ours(study, model):
        arguments = ("segment", study, "-o", out / "ours", "--overwrite", "--model", model, "--device", "cpu")
        return timed_process("bratskit", *arguments, repeats=RUNS)

    print(f"{processor()}; we compute in {OpenVinoRuntime({}).precision}; medians of {RUNS} runs")
    peers = {
        name: timed_process("Testing.benchmarks.peer", name, case, out / "peer.nii.gz", repeats=RUNS)
        for name in ("bundle", "auto3dseg")
    }
    fastest = min(seconds for seconds, _ in peers.values())
    for name, measured in peers.items():
        report(f"MONAI {name}", *measured)
    for model in ("unet3d", "unet2d", "ensemble"):
        report(model, *ours(case, model))
    for study in raw_studies:
        report(f"unet3d, {Path(study).name}", *ours(study, "unet3d"))


def agreement_with_exact(case):
    prepared = bratskit.prepare(bratskit.load_study(case))
    for model in ("unet3d", "unet2d"):
        fast, exact = (
            bratskit.Segmenter(model, "cpu", exact=exact).segment(prepared).labels for exact in (False, True)
        )
        print(f"{model}: the fast path gives --exact's label in {agreement(fast, exact):.2%} of tumor voxels")


def radiomics(case):
    images, mask = (
        bratskit.prepare(bratskit.load_study(case)).images(),
        bratskit.load_mask(next(Path(case).glob("*seg*"))),
    )
    grid, extractor = Grid.of(images["t1ce"]), reference_extractor()
    regions = [grid.image(region_mask(array(labels_on(mask, grid)), name)) for name in ("wt", "tc", "et")]
    theirs = timed_call(
        lambda: [extractor.execute(images[s], region) for s in ("flair", "t1ce") for region in regions], 1
    )
    ours = timed_call(lambda: bratskit.study_features(images, mask))
    print(f"432 features: {ours:.2f} s against pyradiomics's {theirs:.1f} s, {theirs / ours:.0f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        segmentation(sys.argv[1], sys.argv[2:], Path(scratch))
    radiomics(sys.argv[1])
    agreement_with_exact(sys.argv[1])
