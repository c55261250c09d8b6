"""A timeline's own folder: its numbers, its chart, the map of the last change, and its report."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.errors import OVERWRITE, BratsError
from bratskit.base.files import check_writable, staged_folder, write_json
from bratskit.formats.tables import write_csv
from bratskit.storage import layout
from bratskit.storage.result_saving import check_can_save
from bratskit.study.nifti import write_nifti_gz
from bratskit.study.study import Location
from bratskit.timeline.chart import timeline_svg
from bratskit.timeline.records import lesion_rows
from bratskit.timeline.timeline import Timeline

if TYPE_CHECKING:
    from bratskit.report.report import Report

RECORD = "timeline.json"
LESIONS = "lesions.csv"
CHART = "chart.svg"
CHANGE_MAP = "change.nii.gz"
FILES = (RECORD, LESIONS, CHART, CHANGE_MAP, layout.REPORT, layout.REPORT_PDF)


def results_in(location: Path) -> list[Path]:
    """The results in a patient's folder, by name with its numbers in order. Any other location stands for itself."""
    if not location.is_dir() or layout.is_result_folder(location):
        return [location]

    def in_order(result: Path) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), result.name)

    return sorted(filter(layout.is_result_folder, location.iterdir()), key=in_order) or [location]


def exam_folders(folder: Path, count: int, overwrite: bool) -> list[Path]:
    """Where a timeline's exams are saved beside its files. No other result may lie there, to be taken for one."""
    check_can_save_timeline(folder, overwrite)
    own = [folder / f"exam-{number}" for number in range(1, count + 1)]
    if others := set(results_in(folder)) - {folder, *own}:
        raise BratsError(f"{folder} holds {min(others).name}, which is not of this timeline. Choose another folder.")
    for result in own:
        check_can_save(result, overwrite)
    return own


def check_can_save_timeline(folder: Path, overwrite: bool) -> None:
    """Refuse now what `save_timeline` would refuse after the work."""
    if layout.is_result_folder(folder):
        raise BratsError(f"{folder} is an exam's result, with a report of its own. Give the timeline another folder.")
    taken = [name for name in FILES if (folder / name).exists()]
    if taken and not overwrite:
        raise BratsError(f"{folder} already holds {taken[0]}.", OVERWRITE)
    check_writable(folder)


def save_timeline(
    timeline: Timeline, folder: Location, *, overwrite: bool = False, report: "Report | None" = None
) -> None:
    """Write the files of `bratskit timeline`, whole or not at all.

    Args:
        timeline: The exams' own folders are not touched.
        folder: Where to write. Files of the user's own there are left alone.
        overwrite: Replace an earlier timeline.
        report: The timeline's report, where it was made with a label or a signature.

    Example:
        >>> bratskit.save_timeline(bratskit.Timeline([exam]), "course")
    """
    folder = Path(folder)
    check_can_save_timeline(folder, overwrite)
    with staged_folder(folder, FILES) as staged:
        write_timeline(timeline, staged, report or timeline.report())


def write_timeline(timeline: Timeline, folder: Path, report: "Report") -> None:
    """Into a staged folder."""
    write_json(folder / RECORD, timeline.as_json())
    write_csv(folder / LESIONS, lesion_rows(timeline))
    (folder / CHART).write_text(timeline_svg(timeline), "utf-8")
    if timeline.previous:
        write_nifti_gz(timeline.change_map(timeline.previous.index), folder / CHANGE_MAP)
    report.save(folder / layout.REPORT)
    report.save(folder / layout.REPORT_PDF)
