"""Describe a straight trajectory, or write a margin around the tumor."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.cli.options import add_json_option, add_result_argument
from bratskit.cli.printing import print_json
from bratskit.cli.values import positive


def add_arguments(parser: ArgumentParser) -> None:
    add_result_argument(parser)
    group = parser.add_argument_group("trajectory", "Points are RAS, in mm, as Slicer shows them.")
    for name in ("--entry", "--target"):
        group.add_argument(name, type=float, nargs=3, metavar=("R", "A", "S"))
    group.add_argument("--radius", type=positive, default=1.0, metavar="MM", help="of the instrument (default: 1)")
    group.add_argument(
        "--avoid",
        type=Path,
        nargs="+",
        default=[],
        metavar="MASK",
        help="images that are not zero in a tract or vessel",
    )
    add_json_option(parser)
    group = parser.add_argument_group("margin", "The region and the brain within a distance of it.")
    group.add_argument("--margin", type=positive, metavar="MM")
    group.add_argument("--region", choices=["enhancing", "core", "whole"], default="core")
    group.add_argument("-o", "--output", type=Path, metavar="FILE", help="a .nii.gz or .stl file for the margin")
    group.add_argument("--overwrite", action="store_true")


def run(arguments: Namespace) -> None:
    from bratskit.analysis import planning
    from bratskit.exam.margin import save_margin
    from bratskit.segmentation.labels import Region
    from bratskit.spatial.geometry import flip_ras_lps
    from bratskit.storage.result_folder import load_result
    from bratskit.study.image_files import image_stem, read_volume

    ends, margin = (arguments.entry, arguments.target), (arguments.margin, arguments.output)
    if any(ends) != all(ends) or any(margin) != all(margin) or not any(ends + margin):
        raise BratsError("Give --entry and --target for a trajectory, or --margin and -o for a margin.")
    result, plan = load_result(arguments.result, with_aligned=all(margin)), {}
    if all(ends):
        names = [image_stem(path) for path in arguments.avoid]
        names = names if len(set(names)) == len(names) else [f"{number} {name}" for number, name in enumerate(names, 1)]
        avoid = {
            name: planning.mask_obstacle(read_volume(path)) for name, path in zip(names, arguments.avoid, strict=True)
        }
        entry, target = flip_ras_lps(ends)
        plan = planning.trajectory(result.labels, entry, target, arguments.radius, avoid)
    lines = planning.describe_trajectory(plan) if plan else []
    if all(margin):
        plan["margin_ml"] = save_margin(
            result, Region[arguments.region.upper()], arguments.margin, arguments.output, arguments.overwrite
        )
        lines.append(f"Wrote {arguments.output}: {plan['margin_ml']} mL.")
    if arguments.json:
        print_json(plan)
    else:
        print(*lines, sep="\n")
