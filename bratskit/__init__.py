"""Glioma segmentation from FLAIR, T1, T1ce and T2 MRI. Research software, not a medical device.

>>> result = bratskit.segment("path/to/study")
>>> bratskit.save_result(result, "out")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from bratskit.analysis.measurements import measure as measure
    from bratskit.analysis.plan import Margin as Margin
    from bratskit.analysis.plan import Plan as Plan
    from bratskit.analysis.plan import Structure as Structure
    from bratskit.analysis.scores import evaluate as evaluate
    from bratskit.base.conventions import LabelConvention as LabelConvention
    from bratskit.base.errors import BratsError as BratsError
    from bratskit.cohort.entries import read_cohort as read_cohort
    from bratskit.cohort.running import run_cohort as run_cohort
    from bratskit.exam.exam import Exam as Exam
    from bratskit.exam.exporting import export_result as export_result
    from bratskit.exam.work import ReaderWork as ReaderWork
    from bratskit.preprocessing.prepare import prepare as prepare
    from bratskit.preprocessing.recognition import load_study as load_study
    from bratskit.radiomics.features import study_features as study_features
    from bratskit.radiomics.settings import FeatureSettings as FeatureSettings
    from bratskit.segmentation.labels import Label as Label
    from bratskit.segmentation.labels import Region as Region
    from bratskit.segmentation.result import Segmentation as Segmentation
    from bratskit.segmentation.run import Run as Run
    from bratskit.segmentation.segmenter import Segmenter as Segmenter
    from bratskit.segmentation.segmenter import segment as segment
    from bratskit.segmentation.volumes import volumes_ml as volumes_ml
    from bratskit.storage.result_folder import load_mask as load_mask
    from bratskit.storage.result_folder import load_result as load_result
    from bratskit.storage.result_saving import save_result as save_result
    from bratskit.storage.timeline_folder import save_timeline as save_timeline
    from bratskit.study.sequences import Sequence as Sequence
    from bratskit.study.study import Study as Study
    from bratskit.survival.estimate import estimate_survival as estimate_survival
    from bratskit.survival.patient import Patient as Patient
    from bratskit.timeline.follow_up import compare as compare
    from bratskit.timeline.resection import assess_resection as assess_resection
    from bratskit.timeline.timeline import Timeline as Timeline

    StoredResult = Exam

# Imported on first use: `--help` and Slicer's own process load none of the heavy libraries.
_MODULES = {
    "measure": "analysis.measurements",
    "Margin": "analysis.plan",
    "Plan": "analysis.plan",
    "Structure": "analysis.plan",
    "evaluate": "analysis.scores",
    "LabelConvention": "base.conventions",
    "BratsError": "base.errors",
    "read_cohort": "cohort.entries",
    "run_cohort": "cohort.running",
    "Exam": "exam.exam",
    "export_result": "exam.exporting",
    "ReaderWork": "exam.work",
    "prepare": "preprocessing.prepare",
    "study_features": "radiomics.features",
    "FeatureSettings": "radiomics.settings",
    "Label": "segmentation.labels",
    "Region": "segmentation.labels",
    "Segmentation": "segmentation.result",
    "Run": "segmentation.run",
    "Segmenter": "segmentation.segmenter",
    "segment": "segmentation.segmenter",
    "volumes_ml": "segmentation.volumes",
    "load_mask": "storage.result_folder",
    "load_result": "storage.result_folder",
    "save_result": "storage.result_saving",
    "save_timeline": "storage.timeline_folder",
    "load_study": "preprocessing.recognition",
    "Sequence": "study.sequences",
    "Study": "study.study",
    "estimate_survival": "survival.estimate",
    "Patient": "survival.patient",
    "compare": "timeline.follow_up",
    "assess_resection": "timeline.resection",
    "Timeline": "timeline.timeline",
}
_OTHER_NAMES = {"StoredResult": "Exam"}
__all__ = [*_MODULES, *_OTHER_NAMES]


def __getattr__(name: str) -> Any:
    own_name = _OTHER_NAMES.get(name, name)
    if own_name not in _MODULES:
        raise AttributeError(f"module 'bratskit' has no attribute {name!r}")
    return getattr(import_module(f"bratskit.{_MODULES[own_name]}"), own_name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
