"""Measure one mask, or many: volumes, side, and RANO 2.0's diameters for each lesion."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import Basis, Plane
from bratskit.base.errors import BratsError
from bratskit.cli.batches import SIDE_BY_SIDE, add_table_options, check_table, for_each, save_table
from bratskit.cli.exams import add_exam_argument, exam_from, folder_from
from bratskit.cli.options import add_json_option, add_plane_option
from bratskit.cli.printing import number, print_json, print_table, print_warnings
from bratskit.cli.studies import NamedStudy, named_sequences
from bratskit.cli.values import whole_number

if TYPE_CHECKING:
    from bratskit.analysis.measurements import Measurements


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    text = "further results or mask files. A cohort's folder stands for all of its results"
    parser.add_argument("more", type=Path, nargs="*", metavar="RESULT", help=text)
    add_plane_option(parser)
    text = "default: the reader's, or else enhancing where an enhancing lesion is measurable"
    parser.add_argument("--basis", type=Basis, choices=list(Basis), help=text)
    text = "default: the reader's, or else the three largest measurable lesions that are more than a rim"
    parser.add_argument("--targets", type=whole_number, nargs="+", metavar="N", help=text)
    parser.add_argument("--save", action="store_true", help="keep this plane, basis and these targets in the result")
    add_json_option(parser)
    add_table_options(parser)


def run(arguments: Namespace) -> int:
    from bratskit.cohort.entries import results_or_itself
    from bratskit.cohort.members import expanded
    from bratskit.cohort.scoring import case_name

    check_table(arguments)
    locations = [one for given in expanded([arguments.result, *arguments.more]) for one in results_or_itself(given)]
    if locations != [arguments.result]:
        return _run_many(locations, arguments)
    found = _measured(arguments)
    save_table(arguments, [_cells(case_name(arguments.result), found)])
    if arguments.json:
        print_json(found.as_json())
    else:
        _print(found)
    return 0


def _run_many(locations: list[Path], arguments: Namespace) -> int:
    from bratskit.cohort.scoring import case_name

    if len(locations) > 1 and (arguments.targets or arguments.segmentation or named_sequences(arguments)):
        raise BratsError("--targets, --segmentation and the sequences' options apply to one case; give one.")

    def measure(case: NamedStudy) -> "Measurements":
        return _measured(Namespace(**vars(arguments) | {"result": case.location}), f"{case.name}: ")

    cases = [NamedStudy(location, {}) for location in locations]
    outcomes = for_each(cases, "Measuring", measure, width=SIDE_BY_SIDE)
    measured = [(case_name(path), found) for path, (_, found) in zip(locations, outcomes, strict=True) if found]
    rows = [_cells(name, found) for name, found in measured]
    save_table(arguments, rows)
    if arguments.json:
        print_json({"cases": [{"study": name, **found.as_json()} for name, found in measured]})
    elif rows:
        print_table(rows[0], (["-" if cell is None else str(cell) for cell in row.values()] for row in rows))
    return 0 if len(measured) == len(locations) else 1


def _cells(study: str, found: "Measurements") -> dict[str, object]:
    from bratskit.cohort.row import volume_cells

    return {
        "study": study,
        **volume_cells(found.volumes_ml),
        "volumes_are_lower_bounds": found.context.is_cut_off,
        "side": found.side,
        "lesions": len(found.lesions),
        "targets": len(found.targets),
        "sum_of_products_mm2": found.sum_of_products_mm2,
        "basis": found.basis,
        "plane": found.plane,
    }


def _measured(arguments: Namespace, prefix: str = "") -> "Measurements":
    from bratskit.storage.result_folder import result_folder_of

    is_bare_mask = not arguments.segmentation and not result_folder_of(arguments.result)
    if is_bare_mask and not arguments.save:
        return _of_bare_mask(arguments, prefix)
    return _of_exam(arguments, prefix)


def _of_bare_mask(arguments: Namespace, prefix: str) -> "Measurements":
    from bratskit.analysis.measurements import measure
    from bratskit.segmentation.segments import not_counted
    from bratskit.storage.opening import extra_segments_of
    from bratskit.storage.result_folder import load_mask

    mask = load_mask(arguments.result, labels=arguments.labels)
    print_warnings(not_counted(extra_segments_of(arguments.result)), prefix)
    return measure(mask, plane=arguments.plane or Plane.AXIAL, basis=arguments.basis, targets=arguments.targets)


def _of_exam(arguments: Namespace, prefix: str) -> "Measurements":
    from bratskit.segmentation.segments import not_counted
    from bratskit.storage.result_saving import save_work

    exam = exam_from(arguments, with_aligned=False)
    exam = exam.with_choices(plane=arguments.plane, basis=arguments.basis, targets=arguments.targets)
    found = exam.measure()
    if arguments.save:
        save_work(exam, folder_from(arguments))
    print_warnings(not_counted(exam.work.extra_segments), prefix)
    return found


def _print(found: "Measurements") -> None:
    headings = [f"{found.volume_names[key]} (mL)" for key in found.volumes_ml]
    print_table([*headings, "Side"], [[*map(number, found.volumes_ml.values()), found.side or "-"]])
    rows = []
    for lesion_number, lesion in enumerate(found.lesions, 1):
        diameters = " x ".join(map(number, lesion.diameters_mm))
        numbers = [number(lesion.volume_ml, 2), diameters, number(lesion.product_mm2, 0)]
        rows.append([str(lesion_number), found.side_of(lesion) or "-", *numbers, found.notes_on(lesion_number)])
    print_table(["Lesion", "Side", "Volume (mL)", "Diameters (mm)", "Product (mm2)", "Notes"], rows)
    for kind, total in found.sums_mm2.items():
        print(f"Sum of the targets' products: {total} mm2 ({kind}, {found.plane}).")
    if not found.targets and found.measurable:
        print("A rim without a measurable nodule is no target by default. To make it one, pass --targets.")
    if found.context.is_cut_off:
        print("The tumor reaches beyond the scan, so these are lower bounds.")
    if not found.context.midline:
        print("A mask alone does not show the side. For that, give its study, and the mask with --segmentation.")
