"""Us beside the peers, as whole processes from files to files: python -m Testing.benchmarks.peers STUDY...

The peers need a BraTS 2018 folder, and get only the first STUDY. They take as long for any, since all have one size.
"""

import json
import tempfile
from argparse import ArgumentParser
from itertools import product
from pathlib import Path
from statistics import median

from Testing.benchmarks.rows import print_row
from Testing.benchmarks.timing import processor, timed_process
from Testing.support.data import REPOSITORY

PEERS = ("bundle", "auto3dseg")
MODELS = ("unet3d", "unet2d", "ensemble")


def measured(options, scratch):
    """One run of each pipeline: its name, precision, seconds and GB. The peers compute in fp32, as published."""
    for name in options.pipelines:
        if name in PEERS:
            arguments = ("Testing.benchmarks.peer", name, options.studies[0], scratch / "peer.nii.gz")
            yield f"MONAI {name}", "fp32", *timed_process(*arguments)
            continue
        for study, code in product(options.studies, [REPOSITORY, *options.beside]):
            output = scratch / code.name
            arguments = ("bratskit", "segment", study, "-o", output, "--overwrite", "--model", name, "--device", "cpu")
            seconds, gigabytes = timed_process(*arguments, code=code)
            precision = json.loads((output / "summary.json").read_text("utf-8"))["precision"]
            version = "" if code == REPOSITORY else f", as in {code.name}"
            yield f"{name}, {study.name}{version}", precision, seconds, gigabytes


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=lambda text: Path(text).absolute(), nargs="+", metavar="STUDY")
    parser.add_argument("--pipelines", nargs="+", choices=PEERS + MODELS, default=PEERS + MODELS)
    parser.add_argument("--runs", type=int, default=3, help="of each pipeline, ours and theirs alike")
    parser.add_argument("--beside", type=Path, nargs="+", default=[], help="checkouts of other versions, to time too")
    options = parser.parse_args()
    print(f"{processor()}; medians of {options.runs} runs; the last column is against the first row")
    # The pipelines take turns, so that a computer whose speed drifts slows them all alike.
    with tempfile.TemporaryDirectory() as scratch:
        rounds = [list(measured(options, Path(scratch))) for _ in range(options.runs)]
    first = None
    for runs in zip(*rounds, strict=True):
        names, precisions, times, peaks = zip(*runs, strict=True)
        seconds = median(times)
        first = first or seconds
        time = f"{seconds:.2f} s ({min(times):.2f} to {max(times):.2f})"
        print_row(names[0], precisions[0], time, f"{max(peaks):.2f} GB", f"{first / seconds:.1f}x")


if __name__ == "__main__":
    main()
