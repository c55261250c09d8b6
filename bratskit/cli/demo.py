"""Make a synthetic study, segment it with the real network, and draw the result. Downloads nothing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.choices import DISCLAIMER
from bratskit.cli import options
from bratskit.cli.segment import print_summary

STUDY_FOLDER, OVERLAY = "synthetic-study", "overlay.png"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_result_options(parser)
    options.add_model_options(parser)


def run(arguments: Namespace) -> None:
    from bratskit.analysis.focus import tumor_focus
    from bratskit.export.overlay import overlay_sheet
    from bratskit.export.result_folder import check_can_save, save_result
    from bratskit.study.nifti import write_nifti_gz
    from bratskit.study.synthetic import synthetic_case

    check_can_save(arguments.output, arguments.overwrite)
    study = synthetic_case().study
    result = options.segmenter_from(arguments).segment(study)

    def write_study_and_picture(folder: Path) -> None:
        (folder / STUDY_FOLDER).mkdir()
        for sequence, image in study.images.items():
            write_nifti_gz(image, folder / STUDY_FOLDER / f"synthetic_{sequence}.nii.gz")
        images = {sequence.display_name: image for sequence, image in study.images.items()}
        title = f"Synthetic study, not a patient. {DISCLAIMER}"
        overlay_sheet(images, result.labels, tumor_focus(result.labels), title).save(folder / OVERLAY)

    summary = save_result(
        result, arguments.output, **options.saving_options(arguments), also_write=write_study_and_picture
    )
    print_summary(summary, arguments.output)
    print(f"The study is synthetic. Open {Path(arguments.output, OVERLAY)} to see the result.")
