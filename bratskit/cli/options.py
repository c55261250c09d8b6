"""Options that several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bratskit.base.choices import DEFAULT_MEMORY_GB, Device, Model, Plane
from bratskit.base.errors import BratsError
from bratskit.cli.values import positive
from bratskit.study.sequences import Sequence

if TYPE_CHECKING:
    from bratskit.segmentation.segmenter import Segmenter
    from bratskit.study.study import Study

STUDY_HELP = "a folder or zip of DICOM, NIfTI, NRRD or MHA files, a DICOMDIR, or a four-channel file"


def add_study_options(parser: ArgumentParser, several: bool = False) -> None:
    parser.add_argument("study", type=Path, nargs="*" if several else "?", metavar="STUDY", help=STUDY_HELP)
    group = parser.add_argument_group("sequences", "In place of STUDY, or to settle what is ambiguous in it.")
    for sequence in Sequence:
        group.add_argument(
            f"--{sequence}", metavar="F", help=f"the {sequence.display_name}: a file, a series' folder or its id"
        )


def add_model_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("segmentation")
    group.add_argument("--model", type=Model, choices=list(Model), help="default: unet3d")
    group.add_argument("--device", type=Device, choices=list(Device), default=Device.AUTO)
    group.add_argument("--weights", type=Path, metavar="FILE", help="your own weights, from `python -m training`")
    group.add_argument("--n4", action="store_true", help="correct the bias field first")
    group.add_argument("--trust-roles", action="store_true", help="go on where the images look like other sequences")
    group.add_argument("--exact", action="store_true", help="run every voxel in 32-bit floats (slower)")
    group.add_argument(
        "--memory-gb", type=positive, default=DEFAULT_MEMORY_GB, metavar="GB", help="run in tiles past this"
    )


def add_result_argument(parser: ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="RESULT", help="a result folder")


def add_plane_option(parser: ArgumentParser) -> None:
    parser.add_argument("--plane", type=Plane, choices=list(Plane), default=Plane.AXIAL, help="of the diameters")


def add_result_options(parser: ArgumentParser, always_aligned: bool = False) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing result, and any edits in it")
    parser.set_defaults(keep_aligned=always_aligned)
    if not always_aligned:
        parser.add_argument(
            "--keep-aligned", action="store_true", help="also write the aligned sequences and brain mask"
        )
    parser.add_argument("--brats2023", action="store_true", help="write enhancing tumor as 3, not 4, in the NIfTI file")


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def named_sequences(arguments: Namespace) -> dict[Sequence, str]:
    return {sequence: name for sequence in Sequence if (name := vars(arguments)[sequence])}


def study_paths(arguments: Namespace) -> list[Path]:
    return arguments.study if isinstance(arguments.study, list) else list(filter(None, [arguments.study]))


def study_loaders(arguments: Namespace) -> list[tuple[str, Callable[[], "Study"]]]:
    """The name of each study on the command line, and a function that reads it."""
    from bratskit.study.folders import study_name
    from bratskit.study.loading import load_study

    locations = study_paths(arguments)
    named = {sequence.value: name for sequence, name in named_sequences(arguments).items()}
    if not locations and not named:
        raise BratsError("Give a STUDY, or its sequences with --flair, --t1, --t1ce and --t2.")
    if len(locations) > 1 and named:
        raise BratsError("--flair, --t1, --t1ce and --t2 apply to one study; give one.")
    loaders: list[tuple[str, Callable[[], Study]]] = [
        (study_name(p), partial(load_study, p, **named)) for p in locations
    ]
    return loaders or [("study", partial(load_study, **named))]


def segmenter_from(arguments: Namespace) -> "Segmenter":
    from bratskit.segmentation.segmenter import Segmenter

    return Segmenter(
        arguments.model,
        arguments.device,
        weights=arguments.weights,
        exact=arguments.exact,
        memory_gb=arguments.memory_gb,
        bias_correction=arguments.n4,
        trust_roles=arguments.trust_roles,
    )


def saving_options(arguments: Namespace) -> dict[str, Any]:
    return {key: vars(arguments)[key] for key in ("overwrite", "brats2023", "keep_aligned")}
