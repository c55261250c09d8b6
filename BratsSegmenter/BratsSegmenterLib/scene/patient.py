"""Age and resection belong to a segmentation, so that they never carry over to another patient's."""

from bratskit.base.choices import Resection
from BratsSegmenterLib.scene.geometry import Node
from BratsSegmenterLib.scene.nodes import recall, remember


def patient_of(segmentation: Node) -> tuple[float | None, str]:
    return recall(segmentation, "Age"), recall(segmentation, "Resection", Resection.UNKNOWN)


def set_patient(segmentation: Node, age_years: float | None, resection: str = Resection.UNKNOWN) -> None:
    remember(segmentation, "Age", age_years or None)
    remember(segmentation, "Resection", resection)
