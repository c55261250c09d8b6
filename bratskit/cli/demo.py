"""Make a synthetic study and take it through the whole workflow, with the real network. Downloads nothing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.choices import DISCLAIMER
from bratskit.cli import options
from bratskit.cli.report import add_report_options
from bratskit.cli.run import save_everything

STUDY_FOLDER = "synthetic-study"
OVERLAY = "overlay.png"
_LABEL = "Synthetic study, not a patient"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_result_options(parser)
    add_report_options(parser)
    options.add_model_options(parser)
    parser.set_defaults(age=60, label=_LABEL)


def run(arguments: Namespace) -> None:
    from bratskit.analysis.focus import tumor_focus
    from bratskit.exam.exam import Exam
    from bratskit.rendering.overlay import overlay_sheet
    from bratskit.storage.result_saving import check_can_save
    from bratskit.study.nifti import write_nifti_gz
    from bratskit.study.synthetic import synthetic_case

    check_can_save(arguments.output, arguments.overwrite)
    study = synthetic_case().study
    exam = Exam.from_segmentation(options.segmenter_from(arguments).segment(study))

    def write_study_and_picture(folder: Path) -> None:
        (folder / STUDY_FOLDER).mkdir()
        for sequence, image in study.images.items():
            write_nifti_gz(image, folder / STUDY_FOLDER / f"synthetic_{sequence}.nii.gz")
        images = {sequence.display_name: image for sequence, image in exam.sequences.items()}
        sheet = overlay_sheet(images, exam.labels, tumor_focus(exam.labels), f"{_LABEL}. {DISCLAIMER}")
        sheet.save(folder / OVERLAY)

    save_everything(exam, arguments, write_study_and_picture)
    print(f"The study is synthetic. {arguments.output / OVERLAY} shows the mask over its four sequences.")
