"""Glioma segmentation from FLAIR, T1, T1ce and T2 MRI. Research software, not a medical device.

>>> result = bratskit.segment("path/to/study")
>>> bratskit.save_result(result, "out")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from bratskit.analysis.follow_up import compare as compare
    from bratskit.analysis.measurements import measure as measure
    from bratskit.analysis.scores import evaluate as evaluate
    from bratskit.base.errors import BratsError as BratsError
    from bratskit.exam.exporting import export_result as export_result
    from bratskit.preprocessing.prepare import prepare as prepare
    from bratskit.radiomics.features import study_features as study_features
    from bratskit.radiomics.settings import FeatureSettings as FeatureSettings
    from bratskit.segmentation.labels import Label as Label
    from bratskit.segmentation.labels import Region as Region
    from bratskit.segmentation.result import Segmentation as Segmentation
    from bratskit.segmentation.segmenter import Segmenter as Segmenter
    from bratskit.segmentation.segmenter import segment as segment
    from bratskit.segmentation.stored import StoredResult as StoredResult
    from bratskit.segmentation.volumes import volumes_ml as volumes_ml
    from bratskit.storage.result_folder import load_mask as load_mask
    from bratskit.storage.result_folder import load_result as load_result
    from bratskit.storage.result_saving import save_result as save_result
    from bratskit.study.loading import load_study as load_study
    from bratskit.study.sequences import Sequence as Sequence
    from bratskit.study.study import Study as Study
    from bratskit.survival.estimate import estimate_survival as estimate_survival

# Imported on first use: `--help` and Slicer's own process load none of the heavy libraries.
_MODULES = {
    "evaluate": "analysis.scores",
    "compare": "analysis.follow_up",
    "measure": "analysis.measurements",
    "BratsError": "base.errors",
    "load_mask": "storage.result_folder",
    "load_result": "storage.result_folder",
    "save_result": "storage.result_saving",
    "prepare": "preprocessing.prepare",
    "study_features": "radiomics.features",
    "FeatureSettings": "radiomics.settings",
    "Label": "segmentation.labels",
    "Region": "segmentation.labels",
    "Segmentation": "segmentation.result",
    "Segmenter": "segmentation.segmenter",
    "segment": "segmentation.segmenter",
    "StoredResult": "segmentation.stored",
    "volumes_ml": "segmentation.volumes",
    "load_study": "study.loading",
    "Sequence": "study.sequences",
    "Study": "study.study",
    "estimate_survival": "survival.estimate",
    "export_result": "exam.exporting",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'bratskit' has no attribute {name!r}")
    return getattr(import_module(f"bratskit.{_MODULES[name]}"), name)
