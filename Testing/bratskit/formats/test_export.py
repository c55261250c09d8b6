"""An exam's exports, with a reader's work in it."""

import shutil
from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
import vtk
from vtk.util import numpy_support

import bratskit
from bratskit import BratsError
from bratskit.analysis.plan import Margin, Plan
from bratskit.segmentation.labels import Label, Region
from bratskit.segmentation.segment_names import SegmentHeader
from bratskit.segmentation.segments import ExtraSegment
from bratskit.spatial.geometry import Grid, labels_on, resample
from bratskit.study.dicom.link import DicomLink
from bratskit.study.sequences import Sequence
from Testing.support.dicom_readers import dciodvfy_errors, needs_dciodvfy, rtstruct_masks, seg_masks, series_image
from Testing.support.dicom_writer import IDENTIFIERS, write_exam
from Testing.support.grids import grid_of
from Testing.support.studies import array, command, refusal

GRID = grid_of((100, 110, 40), (1, 1.1, 2.5), (12, -8, 5))
PARTS = ["Necrosis", "Edema", "Enhancing tumor"]
WORK = ["Tumor core + 5 mm", "../Vein of Labbé", "Cyst", "Trajectory"]


def centres(mask):
    return Grid.of(mask).points(np.argwhere(array(mask))[:, ::-1])


def own_segment(name, centre):
    return ExtraSegment.of(SegmentHeader(name, name, ""), (0, 0.5, 1), (GRID.distances_mm(centre) < 4, GRID))


@pytest.fixture(scope="module")
def plain(images, exam, tmp_path_factory):
    """On an oblique DICOM series."""
    folder = tmp_path_factory.mktemp("exam")
    write_exam({name: resample(image, GRID) for name, image in images.items()}, folder)
    labels = labels_on(exam.labels, GRID)
    link = DicomLink.to(bratskit.load_study(folder).dicom)
    return replace(exam, labels=labels, original=labels, dicom_link=link)


@pytest.fixture(scope="module")
def planned(plain):
    target = centres(plain.labels).mean(0)
    segments = (own_segment(WORK[1], np.add(target, (0, 15, 0))), own_segment(WORK[2], np.add(target, (0, -15, 0))))
    plan = Plan(tuple(np.add(target, (8, -12, 20))), tuple(target), avoided_segments=(WORK[1],))
    return plain.with_work(plan=plan, margin=Margin(Region.CORE, 5), extra_segments=segments)


def triangles_of(path):
    reader = vtk.vtkSTLReader()
    reader.SetFileName(str(path))
    reader.Update()
    surface = reader.GetOutput()
    assert vtk.vtkSelectEnclosedPoints.IsSurfaceClosed(surface)
    points = numpy_support.vtk_to_numpy(surface.GetPoints().GetData()).astype(float)
    return points[numpy_support.vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)]


def test_a_seg_holds_the_coded_parts_and_says_whether_they_were_edited(plain, tmp_path):
    plain.export("dicom-seg", tmp_path)
    segments = pydicom.dcmread(tmp_path / "dicom-seg.dcm").SegmentSequence
    assert [each.SegmentLabel for each in segments] == PARTS
    assert [each.SegmentedPropertyTypeCodeSequence[0].CodeValue for each in segments] == [
        "6574001",
        "79654002",
        "C113842",
    ]
    assert {each.SegmentAlgorithmType for each in segments} == {"AUTOMATIC"}
    replace(plain, labels=sitk.ChangeLabel(plain.labels, {1: 4})).export("dicom-seg", tmp_path, overwrite=True)
    segments = pydicom.dcmread(tmp_path / "dicom-seg.dcm").SegmentSequence
    assert [each.SegmentAlgorithmType for each in segments] == ["SEMIAUTOMATIC"] * 2


@needs_dciodvfy
@pytest.mark.parametrize(("form", "read"), [("dicom-seg", seg_masks), ("rtstruct", rtstruct_masks)])
def test_every_structure_reads_back_where_it_is(planned, tmp_path, form, read):
    message = planned.export(form, tmp_path / "all.dcm", structures=["all"])
    assert "beyond" not in message
    assert dciodvfy_errors(tmp_path / "all.dcm") == []
    masks = read(tmp_path / "all.dcm", GRID)
    assert list(masks) == [*PARTS, "Whole tumor", "Tumor core", *WORK]
    labels = array(planned.labels)
    assert np.array_equal(masks["Edema"], labels == Label.EDEMA)
    assert np.array_equal(masks["Whole tumor"], labels > 0)
    assert np.array_equal(masks["Tumor core"], Region.CORE.mask(labels))
    assert np.array_equal(masks[WORK[0]], array(labels_on(planned.margin_mask(), GRID)))
    assert np.array_equal(masks["Cyst"], array(labels_on(planned.work.extra_segments[1].mask, GRID)))
    plan = planned.work.plan
    assert GRID.values_at(masks["Trajectory"], np.linspace(plan.entry, plan.target, 50)[1:-1]).all()


def test_a_core_that_does_not_enhance_is_not_called_necrosis(plain, tmp_path):
    replace(plain, labels=sitk.ChangeLabel(plain.labels, {4: 1})).export("dicom-seg", tmp_path)
    core = pydicom.dcmread(tmp_path / "dicom-seg.dcm").SegmentSequence[0]
    assert core.SegmentLabel == "Non-enhancing core"
    assert core.SegmentedPropertyTypeCodeSequence[0].CodeMeaning == "Neoplasm"


def test_the_readers_work_goes_along_unasked_with_its_roi_types(planned, tmp_path):
    planned.export("rtstruct", tmp_path / "rt.dcm")
    dataset = pydicom.dcmread(tmp_path / "rt.dcm")
    assert [region.ROIName for region in dataset.StructureSetROISequence] == [*PARTS, *WORK]
    types = [each.RTROIInterpretedType for each in dataset.RTROIObservationsSequence]
    assert types == ["GTV", "CTV", "GTV", "CTV", "AVOIDANCE", "ORGAN", "MARKER"]
    assert dataset.StructureSetROISequence[-1].ROIGenerationAlgorithm == "MANUAL"


def test_a_structure_that_the_exam_lacks_is_refused_with_those_that_it_has(plain, tmp_path):
    with pytest.raises(BratsError, match="no structure 'margin'") as caught:
        plain.export("stl", tmp_path / "stl", structures=["core", "margin"])
    assert "core" in [option.value for option in caught.value.choices[0].options]
    assert not list(tmp_path.iterdir())


def test_a_tumor_beyond_the_series_is_named_and_exported_whole(plain, tmp_path):
    wide = GRID.with_margin(10)
    voxels = array(labels_on(plain.labels, wide))
    voxels[-6:, 50:60, 50:60] = Label.EDEMA
    run = replace(plain.run, cut_by=(Sequence.T1CE,))
    exam = replace(plain, labels=wide.image(voxels), original=wide.image(voxels), run=run)
    message = exam.export("dicom-seg", tmp_path / "seg.dcm")
    assert "beyond the T1ce's field of view: Edema." in message
    assert "may be incomplete" in message
    assert np.array_equal(seg_masks(tmp_path / "seg.dcm", wide)["Edema"], voxels == Label.EDEMA)


def test_a_burnt_in_series_replaces_an_earlier_one_and_nothing_else(planned, tmp_path):
    (tmp_path / "notes.dcm").write_text("the user's")
    (tmp_path / "outlines-0999.dcm").write_text("an earlier, longer series")
    with pytest.raises(BratsError, match="exists"):
        planned.export("burnt-in", tmp_path)
    message = planned.export("burnt-in", tmp_path, overwrite=True)
    assert "; ".join(["Whole tumor", "Tumor core", *WORK]) in message
    assert (tmp_path / "notes.dcm").read_text() == "the user's"
    assert len(list(tmp_path.glob("outlines-*"))) == GRID.size[2]
    assert Grid.of(series_image(tmp_path)).matches(GRID)


def test_a_burnt_in_series_in_the_studys_folder_is_never_taken_for_a_sequence(plain, tmp_path):
    study = shutil.copytree(plain.dicom_link.find_location(), tmp_path / "study")
    before = bratskit.load_study(study).images
    plain.export("burnt-in", study / "outlines")
    after = bratskit.load_study(study).images
    assert all(np.array_equal(array(after[sequence]), array(before[sequence])) for sequence in Sequence)


@pytest.mark.parametrize("orientation", ["LPS", "RPS"])
def test_stl_surfaces_are_closed_face_outwards_and_lie_on_the_mask(exam, tmp_path, orientation):
    labels = sitk.DICOMOrient(exam.labels, orientation)
    replace(exam, labels=labels, original=labels).export("stl", tmp_path, structures=["core"])
    triangles = triangles_of(tmp_path / "core.stl")
    core = centres((labels == 1) | (labels == 4))
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(len(core), rel=0.02)
    assert triangles.min((0, 1)) == pytest.approx(core.min(0) - 0.5, abs=0.45)
    assert triangles.max((0, 1)) == pytest.approx(core.max(0) + 0.5, abs=0.45)


def test_stl_carries_the_readers_work_and_leaves_no_stale_surface(plain, planned, tmp_path):
    planned.export("stl", tmp_path)
    tumor = {"necrosis", "edema", "enhancing", "core", "whole", "brain"}
    work = {"margin", "trajectory", "segment-vein-of-labb", "segment-cyst"}
    assert {path.stem for path in tmp_path.iterdir()} == tumor | work
    entry, target = np.array(planned.work.plan.entry), np.array(planned.work.plan.target)
    length = np.linalg.norm(target - entry)
    depths = (triangles_of(tmp_path / "trajectory.stl") - entry) @ (target - entry) / length
    assert (depths.min(), depths.max()) == pytest.approx((0, length), abs=0.1)

    shutil.copy(tmp_path / "margin.stl", tmp_path / "kept.stl")
    (tmp_path / "segment-printed.stl").write_text("solid the user's")
    plain.export("stl", tmp_path, overwrite=True)
    assert {path.stem for path in tmp_path.iterdir()} == tumor | {"kept", "segment-printed"}


def test_a_new_result_takes_the_old_ones_exports_with_it(planned, exam, result_folder):
    for form in ("stl", "burnt-in"):
        planned.export(form, result_folder / form)
    planned.export("markups", result_folder)
    (result_folder / "stl" / "segment-printed.stl").write_text("solid the user's")
    bratskit.save_result(exam, result_folder, overwrite=True)
    assert [path.name for path in (result_folder / "stl").iterdir()] == ["segment-printed.stl"]
    assert not [*result_folder.rglob("*.dcm"), *result_folder.glob("*.mrk.json")]


def test_what_cannot_be_exported_is_refused(plain, planned, tmp_path):
    with pytest.raises(BratsError, match="not made from DICOM"):
        replace(plain, dicom_link=None).export("dicom-seg", tmp_path)
    with pytest.raises(BratsError, match="mask is empty"):
        replace(plain, labels=plain.labels * 0).export("stl", tmp_path)
    with pytest.raises(BratsError, match="No trajectory"):
        plain.export("markups", tmp_path)
    with pytest.raises(BratsError, match=r"\.mrk\.json"):
        planned.export("markups", tmp_path / "line.txt")
    assert not list(tmp_path.iterdir())


def test_the_command_finds_the_series_says_what_it_carries_and_prints_no_name(images, tmp_path):
    write_exam(images, tmp_path / "exam", **{name: {"PatientName": "Erika"} for name in images})
    assert command("segment", tmp_path / "exam", "-o", tmp_path / "out").returncode == 0
    done = command("export", tmp_path / "out", "--format", "dicom-seg", "--structures", "core", "whole")
    assert "Whole tumor; Tumor core." in done.stdout
    assert "carries the patient's name" in done.stdout
    assert not any(word in done.stdout + done.stderr for word in IDENTIFIERS)
    assert "--overwrite" in refusal(command("export", tmp_path / "out", "--format", "dicom-seg"))
    moved = shutil.make_archive(tmp_path / "moved", "zip", tmp_path / "exam")
    shutil.rmtree(tmp_path / "exam")
    assert "--dicom" in refusal(command("export", tmp_path / "out", "--format", "burnt-in"))
    assert command("export", tmp_path / "out", "--format", "burnt-in", "--dicom", moved).returncode == 0
