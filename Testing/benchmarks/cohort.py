"""What the benchmarks on labelled cases share: their options, and means with intervals."""

import json
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from bratskit import Label, Region
from bratskit.spatial.overlap import dice
from training.cases import find_cases
from training.intervals import mean_with_interval


def parser_for(description):
    parser = ArgumentParser(description=description)
    parser.add_argument("cases", type=Path, help="a folder of labelled cases")
    parser.add_argument("--weights", type=Path, help="in place of the shipped unet3d")
    parser.add_argument("--jobs", type=int, default=1, help="cases at a time")
    parser.add_argument("--rows", type=Path, help="a JSON file that keeps each case's scores, and is read if it exists")
    return parser


def rows_of(score_case, options):
    """The rows that `score_case(case, options)` gives for each case."""
    if options.rows and options.rows.exists():
        return json.loads(options.rows.read_text())
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        scored = pool.map(partial(score_case, options=options), find_cases(options.cases))
        rows = [row for rows in scored for row in rows]
    if options.rows:
        options.rows.write_text(json.dumps(rows))
    return rows


def labelled_regions(truth):
    return [Region.WHOLE] if Label.UNSPECIFIED in truth else list(Region)


def mean_dice(labels, truth):
    return float(np.mean([dice(region.mask(labels), region.mask(truth)) for region in labelled_regions(truth)]))


def interval(values, form=".3f"):
    values = np.array(values, float)
    values = values[np.isfinite(values)]
    if not values.size:
        return "not given"
    mean, low, high = mean_with_interval(values)
    return f"{mean:{form}} ({low:{form}} to {high:{form}})"
