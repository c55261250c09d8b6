"""Glioma segmentation from FLAIR, T1, T1ce and T2 MRI. Research software, not a medical device.

>>> result = bratskit.segment("path/to/study")
>>> bratskit.save_result(result, "out")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from bratskit.analysis.scores import evaluate as evaluate
    from bratskit.errors import BratsError as BratsError
    from bratskit.export.result_folder import load_mask as load_mask
    from bratskit.export.result_folder import save_result as save_result
    from bratskit.segmentation.labels import Label as Label
    from bratskit.segmentation.labels import Region as Region
    from bratskit.segmentation.result import Segmentation as Segmentation
    from bratskit.segmentation.segmenter import Segmenter as Segmenter
    from bratskit.segmentation.segmenter import segment as segment
    from bratskit.segmentation.volumes import volumes_ml as volumes_ml
    from bratskit.study.loading import load_study as load_study
    from bratskit.study.sequences import Sequence as Sequence
    from bratskit.study.study import Study as Study

# Imported on first use: `--help` and Slicer's own process load none of the heavy libraries.
_MODULES = {
    "evaluate": "analysis.scores",
    "volumes_ml": "segmentation.volumes",
    "BratsError": "errors",
    "load_mask": "export.result_folder",
    "save_result": "export.result_folder",
    "Label": "segmentation.labels",
    "Region": "segmentation.labels",
    "Segmentation": "segmentation.result",
    "Segmenter": "segmentation.segmenter",
    "segment": "segmentation.segmenter",
    "load_study": "study.loading",
    "Sequence": "study.sequences",
    "Study": "study.study",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'bratskit' has no attribute {name!r}")
    return getattr(import_module(f"bratskit.{_MODULES[name]}"), name)
