"""Assess a straight trajectory, suggest a biopsy, or write a margin. With none of them, assess the stored plan."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bratskit.base.errors import BratsError
from bratskit.cli.exams import add_exam_argument, exam_from, folder_from
from bratskit.cli.options import add_json_option
from bratskit.cli.printing import print_json
from bratskit.cli.values import positive

if TYPE_CHECKING:
    from bratskit.analysis.plan import Margin, Plan


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    parser.add_argument("--save", action="store_true", help="keep this trajectory and margin in the result")
    add_json_option(parser)
    group = parser.add_argument_group("trajectory", "Points are RAS, in mm, as Slicer shows them.")
    for name in ("--entry", "--target"):
        group.add_argument(name, type=float, nargs=3, metavar=("R", "A", "S"))
    text = "suggest a target and three entries; the entry of this rank (default: 1) becomes the trajectory"
    group.add_argument("--biopsy", type=int, nargs="?", const=1, choices=[1, 2, 3], metavar="RANK", help=text)
    group.add_argument("--radius", type=positive, metavar="MM", help="of the instrument (default: 1)")
    text = "images that are not zero in a tract or vessel"
    group.add_argument("--avoid", type=Path, nargs="+", default=[], metavar="MASK", help=text)
    group = parser.add_argument_group("margin", "The region and the brain within a distance of it.")
    group.add_argument("--margin", type=positive, metavar="MM")
    group.add_argument("--region", choices=["enhancing", "core", "whole"], default="core")
    group.add_argument("-o", "--output", type=Path, metavar="FILE", help="a .nii.gz or .stl file for the margin")
    group.add_argument("--overwrite", action="store_true")


def run(arguments: Namespace) -> None:
    from bratskit.exam.planning import save_margin, volume_ml
    from bratskit.storage.result_saving import save_work

    if bool(arguments.entry) != bool(arguments.target):
        raise BratsError("Give --entry and --target together.")
    if arguments.entry and arguments.biopsy:
        raise BratsError("Give either --biopsy, or --entry and --target.")
    folder = folder_from(arguments) if arguments.save else None
    exam = exam_from(arguments)
    exam = exam.with_work(plan=_plan(arguments, exam.work.plan), margin=_margin(arguments, exam.work.margin))
    if not exam.work.plan and not exam.work.margin:
        raise BratsError("Give --entry and --target for a trajectory, --biopsy for a suggestion, or --margin.")

    found: dict[str, Any] = {}
    lines = []
    if arguments.biopsy and exam.work.plan:
        biopsy = exam.suggest_biopsy()
        chosen = biopsy.trajectory(arguments.biopsy)
        exam = exam.with_work(plan=replace(exam.work.plan, entry=chosen.entry, target=chosen.target))
        found = chosen.as_json() | {"biopsy": biopsy.as_json()}
        lines = [*biopsy.describe(), biopsy.note]
    elif exam.work.plan:
        assessment = exam.assess_plan()
        found = assessment.as_json()
        lines = [*assessment.describe(), assessment.note]

    if arguments.output:
        found["margin_ml"] = save_margin(exam, arguments.output, arguments.overwrite)
        lines.append(f"Wrote {arguments.output}: {found['margin_ml']} mL.")
    elif exam.work.margin:
        found["margin_ml"] = volume_ml(exam.margin_mask())
        lines.append(f"With its margin, the region holds {found['margin_ml']} mL.")
    if folder:
        save_work(exam, folder)
    if arguments.json:
        print_json(found)
    else:
        print(*lines, sep="\n")


def _plan(arguments: Namespace, stored: "Plan | None") -> "Plan | None":
    """The stored plan, with whatever the command line gives in its place. Structures to avoid are added."""
    from bratskit.analysis.plan import UNPLACED, Structure
    from bratskit.spatial.geometry import flip_ras_lps
    from bratskit.spatial.points import as_point
    from bratskit.study.image_files import image_stem, read_volume

    if not (stored or arguments.entry or arguments.biopsy):
        return None
    plan = stored or UNPLACED
    if arguments.entry:
        entry = as_point(flip_ras_lps(arguments.entry))
        target = as_point(flip_ras_lps(arguments.target))
        plan = replace(plan, entry=entry, target=target)
    added = [Structure(image_stem(path), read_volume(path)) for path in arguments.avoid]
    kept = [structure for structure in plan.avoid if structure.name not in {new.name for new in added}]
    return replace(plan, radius_mm=arguments.radius or plan.radius_mm, avoid=(*kept, *added))


def _margin(arguments: Namespace, stored: "Margin | None") -> "Margin | None":
    from bratskit.analysis.plan import Margin
    from bratskit.segmentation.labels import Region

    return Margin(Region[arguments.region.upper()], arguments.margin) if arguments.margin else stored
