"""An exam as the nodes of a scene, and back."""

from dataclasses import replace

import numpy as np
import slicer

from bratskit.base.records import from_plain, to_plain
from bratskit.exam.exam import Exam
from bratskit.spatial.geometry import labels_on
from bratskit.study.dicom.link import DicomLink
from bratskit.study.sequences import Sequence
from BratsSegmenterLib.scene import measuring, names, segments
from BratsSegmenterLib.scene.case import ANATOMY, BRAIN_MASK, ORIGINAL, PROBABILITIES, TOOL_TRAIL, Case
from BratsSegmenterLib.scene.geometry import Node, linear_parent_id, to_world
from BratsSegmenterLib.scene.nodes import recall, remember
from BratsSegmenterLib.scene.patient import patient_of, set_patient
from BratsSegmenterLib.scene.trajectory import Trajectory


def read_exam(case: Case, with_aligned: bool = True) -> Exam:
    """The exam as it is now, where the scene's transforms put it."""
    work = case.work
    work = replace(
        work,
        measuring=replace(work.measuring, diameters=measuring.hand_diameters(case)),
        extra_segments=segments.read_extra_segments(case.node, case.grid),
        plan=Trajectory(case).planned(),
        tool_trail=case.image_if_kept(TOOL_TRAIL),
    )
    link = recall(case.node, "DicomLink")
    exam = Exam(
        labels=case.mask(),
        original=case.image(ORIGINAL),
        anatomy=case.image(ANATOMY),
        run=case.run,
        probabilities=case.image_if_kept(PROBABILITIES),
        date=case.date,
        dicom_link=from_plain(DicomLink, link) if link else None,
        patient=patient_of(case.node),
        work=work,
    )
    if not with_aligned:
        return exam
    kept = [sequence for sequence in Sequence if case.node.GetNodeReference(sequence.value)]
    sequences = {sequence: case.image(sequence.value) for sequence in kept}
    return replace(exam, sequences=sequences, brain=case.image_if_kept(BRAIN_MASK))


def read_exam_for_files(case: Case, with_aligned: bool = True) -> Exam:
    """The exam where the T1ce's own file lies: a transform in the scene is no part of that."""
    return read_exam(case, with_aligned).moved(np.linalg.inv(to_world(case.volume(ORIGINAL))))


def add_exam(exam: Exam, inputs: dict[Sequence, Node], subject: str | None = None) -> Case:
    """`inputs` are the volumes that the exam was made from, where they are in the scene. `subject` begins its name."""
    subject = subject or names.subject_of(inputs.values()) or names.numbered_subject(exam.patient.age)
    case = Case(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode"))
    names.name_case(case, subject, exam.date)
    case.node.SetAndObserveTransformNodeID(linear_parent_id(inputs.get(exam.run.reference)))
    _add_volumes(case, exam)
    for sequence, volume in inputs.items():
        case.set_input(sequence, volume)
    remember(case.node, "Summary", exam.run.as_json())
    remember(case.node, "DicomLink", to_plain(exam.dicom_link))
    remember(case.node, "Date", to_plain(exam.date))
    set_patient(case.node, exam.patient)

    case.node.SetReferenceImageGeometryParameterFromVolumeNode(case.volume(ORIGINAL))
    case.refer_to_source()
    case.node.CreateDefaultDisplayNodes()
    case.node.GetDisplayNode().SetOpacity2DFill(0.25)
    segments.add_segments(case.node, labels_on(exam.labels, case.grid), exam.run.segments)
    _add_work(case, exam)
    return case


def _add_volumes(case: Case, exam: Exam) -> None:
    images = {ORIGINAL: exam.original, PROBABILITIES: exam.probabilities, ANATOMY: exam.anatomy, BRAIN_MASK: exam.brain}
    images[TOOL_TRAIL] = exam.work.tool_trail
    images |= {sequence.value: image for sequence, image in exam.sequences.items()}
    for role, image in images.items():
        if image is not None:
            case.keep(role, image)


def _add_work(case: Case, exam: Exam) -> None:
    work = exam.work
    new_ids = {
        extra.header.id: segments.add_extra_segment(case.node, extra, case.grid) for extra in work.extra_segments
    }
    for diameter in work.measuring.diameters:
        measuring.add_hand_diameter(case, diameter)
    without_nodes = replace(
        work, measuring=replace(work.measuring, diameters=()), extra_segments=(), plan=None, tool_trail=None
    )
    case.update_work(**vars(without_nodes))
    case.set_reviewed(exam.reviewed)
    if work.plan:
        avoided = tuple(new_ids[old] for old in work.plan.avoided_segments if old in new_ids)
        Trajectory(case).restore(replace(work.plan, avoided_segments=avoided))
