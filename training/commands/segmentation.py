"""Fit a tumor network. Run the same command again to resume it."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from bratskit.base.choices import Device
from bratskit.cli.values import positive
from training.commands.prepare import add_data_arguments, add_recipe_argument


def _fold(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ArgumentTypeError("a fold is K/N, such as 1/5")
    return int(match[1]), int(match[2])


def _share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise ArgumentTypeError("a share is at least 0 and under 1")
    return float(text)


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    add_recipe_argument(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="RUN")
    parser.add_argument("--cache", type=Path, help="where prepared cases are kept (default: RUN/cache)")
    parser.add_argument("--start", metavar="FILE", help="weights to fine-tune: a file, or 'shipped'")
    parser.add_argument("--epochs", type=positive, help="in place of the recipe's")
    parser.add_argument("--learning-rate", type=positive, help="in place of the recipe's")
    parser.add_argument("--minutes", type=positive, help="fit the schedule into this time, if the epochs take longer")
    parser.add_argument("--validation-share", type=_share, help="of patients to hold out, in place of the recipe's")
    parser.add_argument("--fold", type=_fold, metavar="K/N", help="hold out the K-th of N folds instead")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save-every", type=positive, default=60, metavar="SECONDS", help="time between checkpoints")
    parser.add_argument("--device", type=Device, choices=list(Device), default=Device.AUTO)


def run(arguments: Namespace) -> None:
    from bratskit.segmentation.weights import load_weights, shipped_weights
    from training.cases import find_cases
    from training.segmentation.fit import Run, fit
    from training.segmentation.recipe import load_recipe
    from training.splits import split_cases

    overrides = {key: vars(arguments)[key] for key in ("epochs", "learning_rate", "validation_share")}
    recipe = replace(
        load_recipe(arguments.recipe), **{key: value for key, value in overrides.items() if value is not None}
    )
    if arguments.start == "shipped":
        start = shipped_weights(recipe.network.architecture)
    else:
        start = arguments.start and load_weights(Path(arguments.start))
    fitted_on, held_out = split_cases(
        find_cases(arguments.data), arguments.seed, recipe.validation_share, arguments.fold
    )
    cache = arguments.cache or arguments.output / "cache"
    settings = arguments.seed, arguments.minutes, start, arguments.device, arguments.save_every
    print(f"Wrote {fit(Run(arguments.output, cache, recipe, fitted_on, held_out, *settings))}.")
