"""Everything that follows from a mask, written beside it: measurements, features, survival and the report."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from bratskit.analysis.measurements import Context, measure
from bratskit.base.choices import Estimator, Resection
from bratskit.base.errors import BratsError
from bratskit.base.files import write_json
from bratskit.formats.feature_table import save_feature_table
from bratskit.radiomics.features import default_settings, settings_record, study_features
from bratskit.report.page import report_html
from bratskit.segmentation.stored import StoredResult
from bratskit.storage.result_folder import FEATURES, MEASUREMENTS, REPORT, SURVIVAL
from bratskit.survival.estimate import Images, estimate_survival
from bratskit.survival.model import load_model


@dataclass(frozen=True)
class ReportOptions:
    """There is a survival estimate only with an age. `label` is printed as the report's title."""

    age: float | None = None
    resection: Resection | str = Resection.UNKNOWN
    estimator: str = Estimator.POOLED
    label: str = ""

    def __post_init__(self) -> None:
        if self.age:
            load_model(self.estimator)

    def estimate(self, mask: sitk.Image, images: Images) -> dict[str, Any] | str | None:
        """The survival estimate, or why there is none."""
        try:
            return (
                estimate_survival(mask, self.age, self.resection, self.estimator, images or None) if self.age else None
            )
        except BratsError as error:
            return str(error)


def _write_features(result: StoredResult, folder: Path) -> list[str]:
    settings = default_settings(result.sequences, result.labels)
    try:
        if settings.sequences:
            save_feature_table(
                folder / FEATURES,
                [study_features(result.sequences, result.labels, settings)],
                settings_record(settings),
            )
    except BratsError as error:
        return [f"No {FEATURES} was written; `bratskit features` has the options. {error}"]
    return []


def write_dossier(result: StoredResult, folder: Path, options: ReportOptions) -> list[str]:
    """Returns warnings about what could not be written."""
    with ThreadPoolExecutor(1) as pool:
        features = pool.submit(_write_features, result, folder)
        measured, survival = (
            measure(result.labels, Context.of(result.anatomy, result.summary)).as_json(),
            options.estimate(result.labels, result.sequences),
        )
        write_json(folder / MEASUREMENTS, measured)
        if isinstance(survival, dict):
            write_json(folder / SURVIVAL, survival)
        (folder / REPORT).write_text(report_html(result, measured, survival, options.label), "utf-8")
    return features.result() + ([survival] if isinstance(survival, str) else [])
