"""Gathering what an exam's report says."""

from bratskit.base.choices import Estimator
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.exam.planning import plan_lines
from bratskit.report.report import Report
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
        planning=plan_lines(exam),
        estimate=estimate,
        no_estimate=no_estimate,
    )
