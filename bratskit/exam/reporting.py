"""Gathering what an exam's report says."""

from bratskit.analysis.planning import describe_trajectory
from bratskit.base.choices import Estimator
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.exam.planning import volume_ml
from bratskit.report.report import Report
from bratskit.segmentation.naming import REGION_NAMES
from bratskit.study.study import Location


def report_of(exam: Exam, label: str, estimator: Estimator | Location | None) -> Report:
    estimate = None
    no_estimate = ""
    if exam.work.wants_survival:
        try:
            estimate = exam.survival(estimator=estimator)
        except BratsError as error:
            no_estimate = str(error)
    return Report(
        label=label,
        labels=exam.labels,
        anatomy=exam.anatomy,
        sequences=exam.sequences,
        run=exam.run,
        warnings=exam.warnings,
        changed_ml=exam.changed_ml,
        reviewed=exam.reviewed,
        measurements=exam.measure(),
        planning=[*_trajectory_lines(exam), *_margin_lines(exam)],
        estimate=estimate,
        no_estimate=no_estimate,
    )


def _trajectory_lines(exam: Exam) -> list[str]:
    try:
        return describe_trajectory(exam.assess_plan()) if exam.work.plan else []
    except BratsError as error:
        return [f"The trajectory could not be assessed. {error}"]


def _margin_lines(exam: Exam) -> list[str]:
    margin = exam.work.margin
    if not margin:
        return []
    region = REGION_NAMES[margin.region].lower()
    try:
        return [f"The {region} with a margin of {margin.width_mm:g} mm holds {volume_ml(exam.margin_mask())} mL."]
    except BratsError as error:
        return [str(error)]
