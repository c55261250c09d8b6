"""Preprocess labelled cases into a cache. `segmentation` does this itself where it has not been done."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_data_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a BraTS or Decathlon download, or result folders")


def add_recipe_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--recipe", default="default", help="default, default2d, baid, kermi, or a TOML file")


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    add_recipe_argument(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="CACHE")


def run(arguments: Namespace) -> None:
    from training.cases import find_cases
    from training.segmentation.cache import cache_cases
    from training.segmentation.recipe import load_recipe

    cached = cache_cases(find_cases(arguments.data), load_recipe(arguments.recipe).network, arguments.output)
    print(f"{len(cached)} cases are ready in {arguments.output}.")
