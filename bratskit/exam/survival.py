"""An exam's survival estimate, where the exam allows one."""

from pathlib import Path

from bratskit.base.choices import Estimator
from bratskit.base.errors import BratsError, Choice
from bratskit.exam.exam import Exam
from bratskit.study.study import Location
from bratskit.survival.estimate import estimate_patient
from bratskit.survival.estimate_record import Estimate
from bratskit.survival.patient import Patient


def survival_of(exam: Exam, patient: Patient, estimator: Estimator | Location | None) -> Estimate:
    """The estimate by the model that is named, or else by the exam's own. A BratsError says why there is none."""
    volumes = exam.volumes_ml
    if exam.work.treatment.has_surgery_before(exam.date):
        raise BratsError("No survival estimate: the scan follows a surgery, and the models know only scans before one.")
    if exam.run.cut_by:
        raise BratsError("No survival estimate: the tumor reaches beyond the scan, so its size is not known.")
    if volumes["whole"] is None:
        raise BratsError("No survival estimate: without a FLAIR or a T2, the size of the edema is not known.")
    chosen = estimator or exam.work.estimator
    if not chosen:
        raise BratsError(
            "No new survival estimate: the last one came from your own model, whose file is not kept with the result.",
            Choice("estimator", "name the model"),
        )
    return estimate_patient(
        exam.labels, patient, chosen if isinstance(chosen, str) else Path(chosen), exam.sequences or None
    )
