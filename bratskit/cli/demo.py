"""Make a synthetic study and take it through the whole workflow, with the real network. Downloads nothing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import DISCLAIMER
from bratskit.cli import options
from bratskit.cli.report import add_report_options
from bratskit.cli.run import run_everything

if TYPE_CHECKING:
    from bratskit.segmentation.stored import StoredResult

STUDY_FOLDER, OVERLAY = "synthetic-study", "overlay.png"
_LABEL = "Synthetic study, not a patient"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_result_options(parser, always_aligned=True)
    add_report_options(parser)
    options.add_model_options(parser)
    parser.set_defaults(age=60, label=_LABEL)


def run(arguments: Namespace) -> None:
    from functools import cache

    from bratskit.analysis.focus import tumor_focus
    from bratskit.rendering.overlay import overlay_sheet
    from bratskit.study.nifti import write_nifti_gz
    from bratskit.study.synthetic import synthetic_case

    study = cache(lambda: synthetic_case().study)

    def write_study_and_picture(result: "StoredResult", folder: Path) -> None:
        (folder / STUDY_FOLDER).mkdir()
        for sequence, image in study().images.items():
            write_nifti_gz(image, folder / STUDY_FOLDER / f"synthetic_{sequence}.nii.gz")
        images = {sequence.display_name: image for sequence, image in result.sequences.items()}
        overlay_sheet(images, result.labels, tumor_focus(result.labels), f"{_LABEL}. {DISCLAIMER}").save(
            folder / OVERLAY
        )

    run_everything(arguments, study, write_study_and_picture)
    print(f"The study is synthetic. {arguments.output / OVERLAY} shows the mask over its four sequences.")
