"""Mend a result's mask around a point, and update both of its mask files."""

from argparse import ArgumentParser, Namespace

from bratskit.cli.exams import add_exam_argument, exam_from, folder_from
from bratskit.cli.options import add_json_option
from bratskit.cli.printing import print_json, print_volumes

_NO_TUMOR = "none"


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    parser.add_argument(
        "--point",
        type=float,
        nargs=3,
        action="append",
        required=True,
        metavar=("R", "A", "S"),
        help="inside the error, in mm, as Slicer shows it; several points make one scribble",
    )
    labels = (_NO_TUMOR, "necrosis", "edema", "enhancing", "unspecified", "cavity")
    parser.add_argument("--label", choices=labels, required=True, help="what belongs there")
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.segmentation.changes import changed_ml
    from bratskit.spatial.geometry import flip_ras_lps
    from bratskit.storage.result_saving import save_edits

    folder = folder_from(arguments)
    exam = exam_from(arguments)
    mended = exam.correct(flip_ras_lps(arguments.point), None if arguments.label == _NO_TUMOR else arguments.label)
    changed = changed_ml(mended.labels, exam.labels)
    if changed:
        save_edits(mended, folder)
    if arguments.json:
        print_json({"changed_ml": round(changed, 3), "volumes_ml": mended.volumes_ml})
    elif changed:
        print(f"Changed {changed:.2f} mL in {folder}. `bratskit report` brings its report up to date.")
        print_volumes(mended)
    else:
        print("Nothing changed: that point has this label already, or you painted it yourself.")
