"""Fit or fine-tune a network. Run the same command again to resume it."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import Device
from bratskit.base.errors import BratsError
from bratskit.cli.printing import print_table, print_warnings
from bratskit.cli.values import positive
from training.commands.prepare import add_data_arguments, add_recipe_argument, usable_cases

if TYPE_CHECKING:
    from training.segmentation.fine_tuning import Comparison
    from training.segmentation.recipe import Recipe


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
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--start", metavar="FILE", help="fine-tune these weights, or 'shipped'; worse ones are refused")
    start.add_argument("--warm-start", metavar="FILE", help="run the whole recipe from these weights, or 'shipped'")
    parser.add_argument("--reader", type=Path, metavar="FILE", help="for `clicks`: the unet3d whose masks it mends")
    parser.add_argument("--epochs", type=positive, help="in place of the recipe's")
    parser.add_argument("--learning-rate", type=positive, help="in place of the recipe's")
    parser.add_argument("--minutes", type=positive, help="fit the schedule into this time, if the epochs take longer")
    parser.add_argument("--validation-share", type=_share, help="of patients to hold out, in place of the recipe's")
    parser.add_argument("--fold", type=_fold, metavar="K/N", help="hold out the K-th of N folds instead")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save-every", type=positive, default=60, metavar="SECONDS", help="time between checkpoints")
    parser.add_argument("--compile", action="store_true", help="speeds up a long run on a CPU; needs a C++ compiler")
    parser.add_argument("--device", type=Device, choices=list(Device), default=Device.AUTO)


def run(arguments: Namespace) -> None:
    from bratskit.segmentation.weights import load_weights
    from training.segmentation.fine_tuning import fine_tune, fine_tuning_recipe
    from training.segmentation.fit import WEIGHTS, Run, fit
    from training.segmentation.recipe import load_recipe
    from training.splits import split_cases

    recipe = load_recipe(arguments.recipe)
    if arguments.start and recipe.network.takes_clicks:
        raise BratsError("The click network cannot be fine-tuned. Go on from its weights with --warm-start.")
    start_file = _start_file(arguments.start or arguments.warm_start, recipe)
    start = load_weights(start_file, recipe.network.takes_clicks) if start_file else None
    if start and arguments.start:
        recipe = fine_tuning_recipe(recipe, start.spec)
    overrides = {key: vars(arguments)[key] for key in ("epochs", "learning_rate", "validation_share")}
    recipe = replace(recipe, **{key: value for key, value in overrides.items() if value is not None})
    seen_cases = start.seen_cases if start else ()
    cases = usable_cases(arguments.data)
    fitted_on, held_out = split_cases(cases, arguments.seed, recipe.validation_share, arguments.fold, seen_cases)
    if arguments.start and not held_out and arguments.validation_share != 0:
        raise BratsError(
            "No patient can be held out to check the new weights on. Add another patient, whom the starting weights "
            "have not seen, or go without that check with --validation-share 0."
        )
    settings = Run(
        folder=arguments.output,
        cache=arguments.cache or arguments.output / "cache",
        recipe=recipe,
        fitted_on=fitted_on,
        held_out=held_out,
        seed=arguments.seed,
        minutes=arguments.minutes,
        start=start,
        device=arguments.device,
        save_interval_s=arguments.save_every,
        reader=load_weights(arguments.reader) if arguments.reader else None,
        compiled=arguments.compile,
    )
    if start_file and arguments.start:
        if comparison := fine_tune(settings, start_file):
            _print_comparison(comparison, arguments.output / WEIGHTS)
    elif written := fit(settings):
        print(f"Wrote {written}.")


def _start_file(name: str | None, recipe: "Recipe") -> Path | None:
    from bratskit.segmentation.weights import shipped_file

    if name == "shipped":
        return shipped_file(recipe.network.architecture, recipe.network.takes_clicks)
    return Path(name) if name else None


def _print_comparison(comparison: "Comparison", result: Path) -> None:
    from bratskit.segmentation.labels import Region
    from training.segmentation.evaluation import known_values

    rows = []
    for region in Region:
        before, after = (known_values(scored, "dice", region) for scored in (comparison.before, comparison.after))
        if before.size:
            rows.append([region.key, str(before.size), f"{before.mean():.3f}", f"{after.mean():.3f}"])
    print_table(
        ["held-out Dice" if comparison.is_held_out else "Dice on the fitted cases", "n", "before", "after"], rows
    )
    if not comparison.is_held_out:
        print_warnings(["No patient was held out, so these scores do not show how the weights do on other patients."])
    if comparison.is_no_worse:
        print(f"Wrote {result}. Its mean Dice is {comparison.gain:.4f} higher.")
    else:
        print(f"Fine-tuning lowered the mean Dice by {-comparison.gain:.4f}, so {result} holds the starting weights.")
