"""On a CUDA GPU: python -m Testing.benchmarks.gpu CASE HEAD

CASE is a BraTS 2018 folder, and HEAD a T1-weighted image with its skull.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import bratskit
from bratskit.base.choices import Device
from bratskit.preprocessing.skull_stripping import find_brain
from bratskit.spatial.geometry import Grid
from Testing.benchmarks.timing import processor, timed_call
from Testing.support.studies import agreement

RUNS = 7


def start_up(case):
    """Returns the started segmenter. This has to come first, while torch is still to be imported."""
    prepared = bratskit.prepare(bratskit.load_study(case))
    start = time.perf_counter()
    segmenter = bratskit.Segmenter(device="cuda")
    opened = time.perf_counter()
    result = segmenter.segment(prepared)
    assert result.device == "cuda", result.warnings
    print(f"start: {opened - start:.2f} s for torch and the GPU, {time.perf_counter() - opened:.2f} s for a first run")
    return segmenter


def beside_the_bundle(segmenter, case, out):
    from Testing.benchmarks.peer import make_peer

    peer = make_peer("bundle", "cuda")
    peer(case, out / "peer.nii.gz")
    theirs = timed_call(lambda: peer(case, out / "peer.nii.gz"), RUNS)
    ours = timed_call(lambda: bratskit.save_result(segmenter.segment(case), out / "ours", overwrite=True), RUNS)
    print(f"warm, files to files, both in fp16: {ours:.3f} s against the bundle's {theirs:.3f} s, {theirs / ours:.1f}x")
    print("of ours:", {str(stage): round(seconds, 3) for stage, seconds in segmenter.segment(case).seconds.items()})


def skull_stripper(path):
    head = sitk.DICOMOrient(sitk.ReadImage(path, sitk.sitkFloat32), "LPS")
    grid = Grid.of(head).with_spacing(1)
    on_gpu = find_brain(head, grid, Device.CUDA)
    seconds = timed_call(lambda: find_brain(head, grid, Device.CUDA))
    on_cpu = find_brain(head, grid, Device.CPU)
    dice = 2 * np.count_nonzero(on_gpu & on_cpu) / (on_gpu.sum() + on_cpu.sum())
    print(f"skull stripper, warm: {seconds:.3f} s; Dice {dice:.4f} with the CPU's mask")


def out_of_memory(segmenter, case):
    import torch

    prepared = bratskit.prepare(bratskit.load_study(case))
    roomy = segmenter.segment(prepared)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.25e9 / torch.cuda.mem_get_info()[1])
    cramped = segmenter.segment(prepared)
    assert cramped.device == "cpu"
    print(f"with 0.25 GB: {cramped.warnings}; {agreement(cramped.labels, roomy.labels):.2%} of tumor voxels agree")
    print(f"{torch.cuda.memory_reserved() / 1e9:.2f} GB are still held")
    torch.cuda.set_per_process_memory_fraction(1.0)
    print(f"with the memory back, the next run is on {segmenter.segment(prepared).device}")
    print(f"{torch.cuda.get_device_name()}, {processor()}; medians of {RUNS} runs")


def main(case, head):
    segmenter = start_up(case)
    with tempfile.TemporaryDirectory() as scratch:
        beside_the_bundle(segmenter, case, Path(scratch))
    skull_stripper(head)
    out_of_memory(segmenter, case)


if __name__ == "__main__":
    main(*sys.argv[1:])
