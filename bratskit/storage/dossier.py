"""Everything that follows from a mask, written beside it: measurements, features, survival and the report."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.base.files import staged_folder, write_json
from bratskit.exam.exam import Exam
from bratskit.exam.locating import map_at_hand
from bratskit.exam.reporting import report_of
from bratskit.formats.brain_map_file import write_kept_map
from bratskit.formats.feature_table import save_feature_table
from bratskit.radiomics.features import settings_record
from bratskit.report.pdf_pages import is_own_pdf
from bratskit.report.report import Report
from bratskit.storage import layout
from bratskit.storage.reader_files import write_reader_files


def write_dossier(
    exam: Exam, folder: Path, label: str = "", estimator: str | None = None, *, report: Report | None = None
) -> list[str]:
    """Write into a staged folder, and return warnings. A `report` that is given takes the usual one's place."""
    with ThreadPoolExecutor(1) as pool:
        features = pool.submit(_write_features, exam, folder)
        report = report or report_of(exam, label, estimator)
        brain_map = pool.submit(_keep_brain_map, exam, folder)
        write_json(folder / layout.MEASUREMENTS, report.measurements.as_json())
        if report.estimate:
            write_json(folder / layout.SURVIVAL, report.estimate.as_json())
        warnings = [*report.reading.warnings, *write_report(report, folder)]
    brain_map.result()
    if report.no_estimate:
        warnings.append(report.no_estimate)
    return [*features.result(), *warnings]


def update_dossier(
    exam: Exam,
    folder: Path,
    label: str = "",
    estimator: str | None = None,
    *,
    report: Report | None = None,
    saves_work: bool = True,
) -> list[str]:
    """As `write_dossier`, in the folder that the exam was read from. `saves_work` stores the reader's work as well."""
    pdf = folder / layout.REPORT_PDF
    is_users_pdf = pdf.is_file() and not is_own_pdf(pdf)
    outdated = [] if is_users_pdf else [layout.REPORT_PDF]
    if exam.sequences:
        outdated.append(layout.FEATURES)
    # An earlier estimate goes only where the same patient's mask no longer allows one.
    if exam.work.wants_survival and (estimator or exam.work.estimator):
        outdated.append(layout.SURVIVAL)
    with staged_folder(folder, outdated) as staged:
        if saves_work:
            write_reader_files(exam, staged)
        warnings = write_dossier(exam, staged, label, estimator, report=report)
        if is_users_pdf:
            (staged / layout.REPORT_PDF).unlink(missing_ok=True)
            warnings.append(f"{pdf} was not written by bratskit, so it is left as it is. Rename it to get a new one.")
    return warnings


def write_report(report: Report, folder: Path) -> list[str]:
    """Write the HTML and the PDF into a staged folder. A name that no font can show costs only the PDF."""
    report.save(folder / layout.REPORT)
    try:
        (folder / layout.REPORT_PDF).write_bytes(report.pdf())
    except BratsError as error:
        return [str(error)]
    return []


def _keep_brain_map(exam: Exam, folder: Path) -> None:
    if kept := map_at_hand(exam):
        write_kept_map(kept, folder / layout.BRAIN_MAP)


def _write_features(exam: Exam, folder: Path) -> list[str]:
    settings = exam.feature_settings()
    if not settings.sequences:
        return []
    try:
        save_feature_table(folder / layout.FEATURES, [exam.features(settings)], settings_record(settings))
    except BratsError as error:
        return [f"No {layout.FEATURES} was written; `bratskit features` has the options. {error}"]
    return []
