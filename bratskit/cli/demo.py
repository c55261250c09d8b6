"""Make a synthetic study and take it through the whole workflow, with the real network. Downloads nothing."""

from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import DISCLAIMER
from bratskit.cli import options
from bratskit.cli.printing import print_table
from bratskit.cli.report import add_report_options
from bratskit.cli.run import save_everything

if TYPE_CHECKING:
    import SimpleITK as sitk

    from bratskit.exam.exam import Exam
    from bratskit.report.report import Report
    from bratskit.study.study import Study
    from bratskit.timeline.timeline import Timeline

STUDY_FOLDER = "synthetic-study"
TIMELINE = "timeline"
OVERLAY = "overlay.png"
_LABEL = "Synthetic study, not a patient"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_result_options(parser)
    add_report_options(parser)
    options.add_model_options(parser)
    parser.set_defaults(age=60, label=_LABEL)


def run(arguments: Namespace) -> None:
    from bratskit.exam.exam import Exam
    from bratskit.storage.layout import REPORT
    from bratskit.storage.result_saving import check_can_save
    from bratskit.study.synthetic import synthetic_case
    from bratskit.timeline.wording import exam_table

    output = arguments.output
    check_can_save(output, arguments.overwrite)
    case = synthetic_case()
    exam = Exam.from_segmentation(options.segmenter_from(arguments).segment(case.study))
    with ThreadPoolExecutor(1) as pool:
        course = pool.submit(_later_course, exam, case.truth)

        def write_the_rest(folder: Path) -> None:
            _write_study_and_picture(case.study, exam, folder)
            _write_course(*course.result(), folder / TIMELINE)

        save_everything(exam, arguments, write_the_rest)
    print(f"The study is synthetic. {output / OVERLAY} shows the mask over its four sequences.\n")
    table = exam_table(course.result()[0])
    print_table(table.headings, table.rows)
    print(f"\nThat is a made-up course, with four later exams painted in. Open {output / TIMELINE / REPORT}.")


def _write_study_and_picture(study: "Study", exam: "Exam", folder: Path) -> None:
    from bratskit.analysis.focus import tumor_focus
    from bratskit.rendering.overlay import overlay_sheet
    from bratskit.study.nifti import write_nifti_gz

    (folder / STUDY_FOLDER).mkdir()
    for sequence, image in study.images.items():
        write_nifti_gz(image, folder / STUDY_FOLDER / f"synthetic_{sequence}.nii.gz")
    images = {sequence.display_name: image for sequence, image in exam.sequences.items()}
    overlay_sheet(images, exam.labels, tumor_focus(exam.labels), f"{_LABEL}. {DISCLAIMER}").save(folder / OVERLAY)


def _later_course(exam: "Exam", truth: "sitk.Image") -> tuple["Timeline", "Report"]:
    """It starts from the tumor as it was drawn, so that it is the same with any weights."""
    from bratskit.timeline.synthetic import synthetic_course, with_true_mask
    from bratskit.timeline.timeline import Timeline

    timeline = Timeline(synthetic_course(with_true_mask(exam, truth)))
    return timeline, timeline.report(_LABEL)


def _write_course(timeline: "Timeline", report: "Report", folder: Path) -> None:
    from bratskit.storage.result_saving import save_result
    from bratskit.storage.timeline_folder import exam_folders, write_timeline

    for exam, result in zip(timeline.exams, exam_folders(folder, len(timeline.exams), overwrite=False), strict=True):
        save_result(exam, result)
    write_timeline(timeline, folder, report)
