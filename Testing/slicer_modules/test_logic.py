import hashlib
import json
from types import SimpleNamespace

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
import vtk

import bratskit
from bratskit import BratsError, Label, Sequence
from bratskit.analysis.focus import tumor_focus
from bratskit.base.choices import Model
from bratskit.segmentation.weights import save_weights, shipped_weights
from bratskit.spatial.geometry import Grid
from BratsSegmenterLib.scene import geometry, segments, views
from BratsSegmenterLib.scene.reviewing import Reviewing
from Testing.slicer_modules.user import load_volumes
from Testing.support.dicom_writer import write_exam
from Testing.support.scanner import rescan
from Testing.support.studies import agreement, array, whole_dice, write_study


def run(logic):
    logic.guess_volumes()
    logic.segment()
    logic.worker.wait()
    return logic.case


def as_slicer_sees_it(node, volume):
    """The mask through Slicer's own export, which shares no code with ours."""
    labels = sum(
        slicer.util.arrayFromSegmentBinaryLabelmap(node, label.key, volume).astype(np.uint8) * label.value
        for label in list(Label)[:3]
    )
    return geometry.grid_of(volume).image(labels)


def turned(degrees=25):
    transform, motion = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode"), vtk.vtkTransform()
    motion.Translate(10, -20, 5)
    motion.RotateZ(degrees)
    transform.SetMatrixTransformToParent(motion.GetMatrix())
    return transform


def test_segments_are_named_coloured_coded_and_shown_in_linked_views(logic, volumes, clean):
    case = run(logic)
    assert agreement(as_slicer_sees_it(case.node, volumes["t1ce"]), clean.labels) == 1
    terminologies, entry = slicer.modules.terminologies.logic(), slicer.vtkSlicerTerminologyEntry()
    for label in clean.segments:
        segment = case.node.GetSegmentation().GetSegment(label.key)
        assert (segment.GetName(), np.multiply(segment.GetColor(), 255).round().tolist()) == (
            label.display_name,
            list(label.colour),
        )
        terminologies.DeserializeTerminologyEntry(segment.GetTerminology(), entry)
        known = slicer.vtkSlicerTerminologyType()
        index = list(Label).index(label)
        terminologies.GetNthTypeInTerminologyCategory(
            entry.GetTerminologyContextName(), entry.GetCategoryObject(), index, known
        )
        assert known.GetCodeValue() == entry.GetTypeObject().GetCodeValue() == label.code.value
        assert known.GetRecommendedDisplayRGBValue() == label.colour
    for sequence in Sequence:
        view = slicer.app.mrml.views[views.view_name(sequence)]
        assert view.GetSliceCompositeNode().GetBackgroundVolumeID() == volumes[sequence].GetID()
        assert view.GetSliceCompositeNode().GetLinkedControl()
        assert slicer.util.arrayFromVTKMatrix(view.GetSliceNode().GetSliceToRAS())[:3, 3] == pytest.approx(
            geometry.to_ras(tumor_focus(clean.labels))
        )


def test_left_handed_files_give_the_mask_in_the_right_place(logic, images, clean, tmp_path):
    volumes = load_volumes(write_study({s: sitk.DICOMOrient(image, "RPS") for s, image in images.items()}, tmp_path))
    assert agreement(as_slicer_sees_it(run(logic).node, volumes["t1ce"]), clean.labels) == 1


def test_under_a_transform_the_mask_follows_the_volume_and_files_keep_its_own_place(logic, volumes, clean, tmp_path):
    transform = turned()
    for volume in volumes.values():
        volume.SetAndObserveTransformNodeID(transform.GetID())
    case = run(logic)
    transform.SetMatrixTransformToParent(turned(-40).GetMatrixTransformToParent())
    assert np.array_equal(array(as_slicer_sees_it(case.node, volumes["t1ce"])), array(clean.labels))
    assert Grid.of(case.mask()).matches(geometry.grid_of(volumes["t1ce"]))
    logic.save_result(tmp_path)
    logic.worker.wait()
    assert agreement(bratskit.load_mask(tmp_path), clean.labels) == 1


def test_a_moved_sequence_is_shown_aligned(logic, volumes, clean):
    volumes["flair"].SetAndObserveTransformNodeID(turned(10).GetID())
    case = run(logic)
    assert whole_dice(case.mask(), clean.labels) > 0.95
    assert case.shown_volume(Sequence.FLAIR).GetName().endswith("FLAIR aligned")
    assert case.shown_volume(Sequence.T1CE) is volumes["t1ce"]


def test_a_non_linear_transform_is_named(logic, volumes):
    warp = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTransformNode")
    warp.SetAndObserveTransformToParent(vtk.vtkThinPlateSplineTransform())
    volumes["t2"].SetAndObserveTransformNodeID(warp.GetID())
    with pytest.raises(BratsError, match=r"case_t2.*non-linear"):
        run(logic)


def test_running_again_keeps_the_edited_result_and_the_warm_worker(logic, volumes, clean):
    first, process = run(logic), logic.worker._connection.child.process
    first.node.GetSegmentation().RemoveSegment("edema")
    second = run(logic)
    assert Label.EDEMA not in array(first.mask())
    assert agreement(second.mask(), clean.labels) == 1
    assert logic.worker._connection.child.process is process


def test_with_two_studies_loaded_nothing_is_guessed(logic, volumes, study_folder):
    logic.guess_volumes()
    assert logic.volumes == volumes
    load_volumes(study_folder)
    with pytest.raises(BratsError, match="Choose the FLAIR"):
        run(logic)


def test_series_from_the_dicom_module_are_recognised_by_their_headers(logic, images, clean, tmp_path, monkeypatch):
    untagged = {"SeriesDescription": "Kopf", "ContrastBolusAgent": None, "PatientAge": "061Y"}
    files = write_exam(images, tmp_path, **dict.fromkeys(images, untagged))
    by_uid = {f"1.{i}.{k}": str(path) for i, paths in enumerate(files.values()) for k, path in enumerate(paths)}
    monkeypatch.setattr(slicer, "dicomDatabase", SimpleNamespace(fileForInstance=by_uid.get), raising=False)
    for i, image in enumerate(images.values()):
        volume = geometry.add_volume(image, f"{i}: Kopf")
        volume.SetAttribute("DICOM.instanceUIDs", " ".join(uid for uid in by_uid if uid.startswith(f"1.{i}.")))
    case = run(logic)
    assert agreement(case.mask(), clean.labels) == 1
    assert json.loads(case.node.GetAttribute("Brats.Age")) == 61
    logic.export("dicom-seg", tmp_path / "seg.dcm")
    logic.worker.wait()
    assert (tmp_path / "seg.dcm").is_file()


def test_a_result_that_slicer_edits_and_saves_is_what_commands_read(clean, result_folder):
    path = result_folder / "segmentation.seg.nrrd"
    node = slicer.modules.segmentations.logic().LoadSegmentationFromFile(str(path))
    assert agreement(segments.read_mask(node, Grid.of(clean.labels)), clean.labels) == 1
    node.GetSegmentation().RemoveSegment("necrosis")
    node.GetSegmentation().GetSegment("edema").SetName("Ödem")
    node.GetSegmentation().SeparateSegmentLabelmap("enhancing")
    segments.add_mask_segment(node, "vessel", clean.labels > 0, (1, 0, 0))
    storage = node.CreateDefaultStorageNode()
    storage.SetFileName(str(path))
    storage.SetCropToMinimumExtent(True)
    assert storage.WriteData(node)
    edited = bratskit.load_mask(result_folder / "segmentation.nii.gz")
    assert np.array_equal(array(edited), array(sitk.ChangeLabel(clean.labels, {1: 0})))


def test_a_scanner_folder_is_loaded_and_an_oblique_mask_is_edited_in_place(logic, images, tmp_path):
    write_exam(rescan(images, 3)[0], tmp_path)
    logic.load_study(tmp_path)
    logic.worker.wait()
    case = run(logic)
    before = array(case.mask())
    Reviewing(case, lambda: None).relabel(tumor_focus(case.mask()), Label.CAVITY)
    assert (array(case.mask()) == Label.CAVITY).sum() > 0.9 * (before == Label.NECROSIS).sum()
    assert np.array_equal(np.where(array(case.mask()) == Label.CAVITY, Label.NECROSIS, array(case.mask())), before)
    assert case.run.sequences["t2"].source.startswith("DICOM series 5")


def test_a_users_own_weights_run(logic, volumes, case, tmp_path):
    shipped = shipped_weights(Model.UNET3D)
    save_weights(tmp_path / "weights.safetensors", shipped.spec, shipped.parameters, ["a case of their own"])
    logic.parameters["weights"] = str(tmp_path / "weights.safetensors")
    result = run(logic)
    assert result.run.weights_sha256 == {
        "unet3d": hashlib.sha256((tmp_path / "weights.safetensors").read_bytes()).hexdigest()
    }
    assert whole_dice(result.mask(), case.truth) > 0.8
