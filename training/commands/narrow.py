"""Narrow a fitted unet2d to a recipe's widths, as a start for `segmentation --warm-start`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from bratskit.base.choices import Model
from bratskit.base.errors import BratsError
from training.commands.prepare import add_data_arguments, add_recipe_argument, usable_cases

_SLICES = 96


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("weights", type=Path, metavar="WEIGHTS")
    add_data_arguments(parser)
    add_recipe_argument(parser)
    parser.set_defaults(recipe="default2d")
    parser.add_argument("--cache", type=Path, required=True, help="where prepared cases are kept")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")


def run(arguments: Namespace) -> None:
    import torch

    from bratskit.base.files import staged_file
    from bratskit.base.memory import tune_heap_for_arrays
    from bratskit.segmentation.weights import load_weights, save_weights
    from training.segmentation.batches import Batches
    from training.segmentation.cache import cache_cases
    from training.segmentation.narrowing import narrowed
    from training.segmentation.recipe import load_recipe

    weights = load_weights(arguments.weights)
    recipe = replace(load_recipe(arguments.recipe), batch=_SLICES, slices_per_patch=1)
    wide, narrow = weights.spec, recipe.network
    if {wide.architecture, narrow.architecture} != {Model.UNET2D}:
        raise BratsError("Both the weights and the recipe must be of a unet2d.")
    if len(wide.widths) != len(narrow.widths) or any(a < b for a, b in zip(wide.widths, narrow.widths, strict=True)):
        raise BratsError(f"Weights with the widths {wide.widths} cannot be narrowed to {narrow.widths}.")
    tune_heap_for_arrays()
    volumes = [case.load() for case in cache_cases(usable_cases(arguments.data), narrow, arguments.cache)]
    slices = Batches(volumes, recipe, 0, torch.device("cpu")).batch(0).inputs
    parameters = narrowed(weights, narrow.network, slices)
    with staged_file(arguments.output) as path:
        save_weights(path, narrow, parameters, weights.seen_cases)
    print(f"Wrote {arguments.output}.")
