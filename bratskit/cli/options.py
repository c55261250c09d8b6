"""Options that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import DEFAULT_MEMORY_GB, Device, Model, Plane
from bratskit.cli.values import positive

if TYPE_CHECKING:
    from bratskit.segmentation.segmenter import Segmenter


def add_preparation_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("preparation")
    group.add_argument("--n4", action="store_true", help="correct the bias field first")
    group.add_argument("--trust-roles", action="store_true", help="go on where the images look like other sequences")


def add_model_options(parser: ArgumentParser) -> None:
    add_preparation_options(parser)
    group = parser.add_argument_group("segmentation")
    group.add_argument("--model", type=Model, choices=list(Model), help="default: unet3d")
    group.add_argument("--device", type=Device, choices=list(Device), default=Device.AUTO)
    group.add_argument("--weights", type=Path, metavar="FILE", help="your own weights, from `python -m training`")
    group.add_argument("--exact", action="store_true", help="run every voxel in 32-bit floats (slower)")
    group.add_argument(
        "--memory-gb", type=positive, default=DEFAULT_MEMORY_GB, metavar="GB", help="run in tiles past this"
    )


def add_plane_option(parser: ArgumentParser) -> None:
    text = "of the diameters (default: the reader's, or else axial)"
    parser.add_argument("--plane", type=Plane, choices=list(Plane), help=text)


def add_result_options(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing result, and any edits in it")
    parser.add_argument("--brats2023", action="store_true", help="write enhancing tumor as 3, not 4, in the NIfTI file")


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def segmenter_from(arguments: Namespace, studies: int = 1) -> "Segmenter":
    from bratskit.base.memory import tune_heap_for_arrays
    from bratskit.segmentation.segmenter import Segmenter

    tune_heap_for_arrays()
    return Segmenter(
        arguments.model,
        arguments.device,
        weights=arguments.weights,
        exact=arguments.exact,
        memory_gb=arguments.memory_gb,
        bias_correction=arguments.n4,
        trust_roles=arguments.trust_roles,
        studies=studies,
    )
