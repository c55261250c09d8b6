"""Preprocess labelled cases into a cache. `segmentation` does this itself where it has not been done."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.errors import BratsError
from bratskit.cli.printing import print_warnings

if TYPE_CHECKING:
    from training.cases import Case


def add_data_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a BraTS or Decathlon download, or result folders")


def add_recipe_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--recipe", default="default", help="default, default2d, clicks, baid, kermi, or a TOML file")


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    add_recipe_argument(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="CACHE")


def usable_cases(folder: Path) -> list["Case"]:
    """The cases whose masks can be taken as the truth. The others are named in a warning."""
    from training.cases import find_cases

    found = find_cases(folder)
    cases = [case for case in found if case.is_checked()]
    if not cases:
        raise BratsError(f"No mask in {folder} has been reviewed or corrected, so none can be taken as the truth.")
    if names := [case.name for case in found if case not in cases]:
        print_warnings([f"Left out, since nobody has reviewed or corrected their masks: {', '.join(names)}."])
    return cases


def run(arguments: Namespace) -> None:
    from training.segmentation.cache import cache_cases
    from training.segmentation.recipe import load_recipe

    cached = cache_cases(usable_cases(arguments.data), load_recipe(arguments.recipe).network, arguments.output)
    print(f"{len(cached)} cases are ready in {arguments.output}.")
