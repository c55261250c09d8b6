"""Measure a mask: volumes, side, and RANO 2.0's diameters for each lesion."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from bratskit.base.choices import Basis, Plane
from bratskit.cli.exams import add_exam_argument, exam_from, folder_from
from bratskit.cli.options import add_json_option, add_plane_option
from bratskit.cli.printing import number, print_json, print_table, print_warnings
from bratskit.cli.values import whole_number

if TYPE_CHECKING:
    from bratskit.analysis.measurements import Measurements


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    add_plane_option(parser)
    text = "default: the reader's, or else enhancing where an enhancing lesion is measurable"
    parser.add_argument("--basis", type=Basis, choices=list(Basis), help=text)
    text = "default: the reader's, or else the three largest measurable lesions that are more than a rim"
    parser.add_argument("--targets", type=whole_number, nargs="+", metavar="N", help=text)
    parser.add_argument("--save", action="store_true", help="keep this plane, basis and these targets in the result")
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.storage.result_folder import result_folder_of

    is_bare_mask = not arguments.segmentation and not result_folder_of(arguments.result)
    found = _of_bare_mask(arguments) if is_bare_mask and not arguments.save else _of_exam(arguments)
    if arguments.json:
        print_json(found.as_json())
    else:
        _print(found)


def _of_bare_mask(arguments: Namespace) -> "Measurements":
    from bratskit.analysis.measurements import measure
    from bratskit.segmentation.segments import not_counted
    from bratskit.storage.opening import extra_segments_of
    from bratskit.storage.result_folder import load_mask

    mask = load_mask(arguments.result, labels=arguments.labels)
    print_warnings(not_counted(extra_segments_of(arguments.result)))
    return measure(mask, plane=arguments.plane or Plane.AXIAL, basis=arguments.basis, targets=arguments.targets)


def _of_exam(arguments: Namespace) -> "Measurements":
    from bratskit.segmentation.segments import not_counted
    from bratskit.storage.result_saving import save_work

    exam = exam_from(arguments, with_aligned=False)
    exam = exam.with_choices(plane=arguments.plane, basis=arguments.basis, targets=arguments.targets)
    found = exam.measure()
    if arguments.save:
        save_work(exam, folder_from(arguments))
    print_warnings(not_counted(exam.work.extra_segments))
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
