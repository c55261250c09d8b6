"""Measure a mask: volumes, side, and RANO 2.0's diameters for each lesion."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.choices import Basis
from bratskit.cli.options import add_json_option, add_plane_option
from bratskit.cli.printing import number, print_json, print_table
from bratskit.cli.values import whole_number


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("segmentation", type=Path, metavar="SEGMENTATION", help="a mask file or a result folder")
    add_plane_option(parser)
    parser.add_argument("--basis", type=Basis, choices=list(Basis), help="default: enhancing, where anything enhances")
    parser.add_argument(
        "--targets", type=whole_number, nargs="+", metavar="N", help="default: the three largest measurable lesions"
    )
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.analysis.measurements import Context, lesion_notes, measure
    from bratskit.storage.result_folder import load_mask, result_folder_of

    mask, result = load_mask(arguments.segmentation), result_folder_of(arguments.segmentation)
    context = Context.of(result.anatomy(), result.summary) if result else None
    found = measure(mask, context, plane=arguments.plane, basis=arguments.basis, targets=arguments.targets).as_json()
    if arguments.json:
        return print_json(found)
    print_table(
        [*(f"{key} mL" for key in found["volumes_ml"]), "side"],
        [[*map(number, found["volumes_ml"].values()), found["side"] or "-"]],
    )
    columns = ("number", "side", "volume_ml", "long_diameter_mm", "perpendicular_diameter_mm", "product_mm2")
    print_table(
        [*columns, "notes"], ([*(str(lesion[c]) for c in columns), lesion_notes(lesion)] for lesion in found["lesions"])
    )
    print(f"Sum of the targets' products: {found['sum_of_products_mm2']} mm2 ({found['basis']}, {found['plane']}).")
    return print(f"The side is judged from {found['midline_from']}.")
