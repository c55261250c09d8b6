"""Bringing a case from a scene of format 1 up to date. That format kept the reader's work in several places."""

import numpy as np

from bratskit.analysis.measuring_choices import MeasuringChoices
from bratskit.analysis.plan import Margin
from bratskit.base.choices import Basis, Plane
from bratskit.base.records import from_plain, to_plain
from bratskit.segmentation.labels import Region
from bratskit.segmentation.volumes import volumes_ml
from bratskit.spatial.points import as_point
from bratskit.study.dicom.link import DicomLink
from BratsSegmenterLib.parameters import Parameters
from BratsSegmenterLib.scene import measuring
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.nodes import recall, remember
from BratsSegmenterLib.scene.obstacles import structures
from BratsSegmenterLib.scene.planning import SURROUNDINGS
from BratsSegmenterLib.scene.trajectory import Trajectory

# From this volume on, that format drew its lines on the enhancing lesion.
_FORMAT_1_ENHANCING_ML = 0.1


def upgrade(case: Case, parameters: Parameters) -> None:
    if recall(case.node, "Work") is not None:
        return
    remember(case.node, "Summary", case.run.as_json())
    if link := recall(case.node, "DicomLink"):
        remember(case.node, "Date", to_plain(from_plain(DicomLink, link).date))
    case.refer_to_source()
    case.update_work(
        measuring=_measuring(case), margin=_margin(case, parameters), reviewed_mask=recall(case.node, "Reviewed")
    )
    for structure in structures():
        if structure.segment_id in recall(structure.node, "Avoid", []):
            structure.set_avoided(case, True)
    trajectory = Trajectory(case)
    if trajectory.line:
        trajectory.set_radius(parameters["radius_mm"])
        remember(trajectory.line, "Fingerprint", None)


def _measuring(case: Case) -> MeasuringChoices:
    plane = Plane(recall(case.node, "Plane", Plane.AXIAL))
    enhancing_ml = volumes_ml(case.mask(), case.run.segments)["enhancing"] or 0
    basis = Basis.ENHANCING if enhancing_ml >= _FORMAT_1_ENHANCING_ML else Basis.FLAIR
    for line in measuring.diameter_lines(case):
        remember(line, "Plane", plane)
        remember(line, "Basis", basis)
    indices = recall(case.node, "Targets")
    if indices is None:
        return MeasuringChoices(plane)
    return MeasuringChoices(plane, targets=tuple(as_point(case.grid.points(np.array(index))) for index in indices))


def _margin(case: Case, parameters: Parameters) -> Margin | None:
    surroundings = case.node.GetNodeReference(SURROUNDINGS)
    if not surroundings or not recall(surroundings, "MaskDigest"):
        return None
    return Margin(Region[parameters["margin_region"].upper()], parameters["margin_mm"])
