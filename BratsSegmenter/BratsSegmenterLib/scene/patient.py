"""The patient's facts belong to a segmentation, so that they never carry over to another patient's."""

from dataclasses import fields

from bratskit.survival.patient import Patient
from BratsSegmenterLib.scene.geometry import Node
from BratsSegmenterLib.scene.nodes import recall, remember


def patient_of(segmentation: Node) -> Patient:
    stored = {field.name: recall(segmentation, field.name.capitalize()) for field in fields(Patient)}
    return Patient(**{name: value for name, value in stored.items() if value})


def set_patient(segmentation: Node, patient: Patient) -> None:
    for name, value in patient.as_json().items():
        remember(segmentation, name.capitalize(), value or None)
