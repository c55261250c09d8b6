"""Everything that follows from a mask, written beside it: measurements, features, survival and the report."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.base.files import staged_folder, write_json
from bratskit.exam.exam import Exam
from bratskit.formats.feature_table import save_feature_table
from bratskit.radiomics.features import settings_record
from bratskit.storage import layout
from bratskit.storage.reader_files import write_reader_files


def write_dossier(exam: Exam, folder: Path, label: str = "", estimator: str | None = None) -> list[str]:
    """Write into a staged folder, and return warnings about what could not be written."""
    with ThreadPoolExecutor(1) as pool:
        features = pool.submit(_write_features, exam, folder)
        report = exam.report(label, estimator)
        write_json(folder / layout.MEASUREMENTS, report.measurements.as_json())
        if report.estimate:
            write_json(folder / layout.SURVIVAL, report.estimate.as_json())
        report.save(folder / layout.REPORT)
    warnings = features.result()
    if report.no_estimate:
        warnings.append(report.no_estimate)
    return warnings


def update_dossier(exam: Exam, folder: Path, label: str = "", estimator: str | None = None) -> list[str]:
    """As `write_dossier`, in the folder that the exam was read from. The patient's facts are kept for next time."""
    # An earlier estimate goes only where the same patient's mask no longer allows one.
    is_estimated_anew = exam.work.wants_survival and (estimator or exam.work.estimator)
    with staged_folder(folder, [layout.SURVIVAL] if is_estimated_anew else []) as staged:
        write_reader_files(exam, staged)
        return write_dossier(exam, staged, label, estimator)


def _write_features(exam: Exam, folder: Path) -> list[str]:
    settings = exam.feature_settings()
    if not settings.sequences:
        return []
    try:
        save_feature_table(folder / layout.FEATURES, [exam.features(settings)], settings_record(settings))
    except BratsError as error:
        return [f"No {layout.FEATURES} was written; `bratskit features` has the options. {error}"]
    return []
