"""A timeline's own folder: its numbers, its chart, the map of the last change, and its report."""

from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.errors import OVERWRITE, BratsError
from bratskit.base.files import check_writable, staged_folder, write_json
from bratskit.formats.tables import write_csv
from bratskit.storage import layout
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
