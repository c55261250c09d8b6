import shutil
import subprocess
import sysconfig
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
import vtk
from matplotlib.path import Path as Polygon
from vtk.util import numpy_support

import bratskit
from bratskit import BratsError, export_result
from bratskit.spatial.geometry import Grid, labels_on, resample
from bratskit.study.dicom.link import DicomLink
from Testing.support.dicom_writer import HEADERS, IDENTIFIERS, PATIENT, write_enhanced, write_exam
from Testing.support.grids import grid_of
from Testing.support.studies import array, command, refusal

GRIDS = {
    "oblique": grid_of((100, 110, 40), (1, 1.1, 2.5), (12, -8, 5)),
    "sagittal": grid_of((110, 90, 80), (1.1, 1, 1.2), (-90, 0, 90)),
}


@pytest.fixture(params=["oblique", "sagittal", "enhanced"])
def result(request, images, clean, tmp_path):
    grid = GRIDS.get(request.param, GRIDS["oblique"])
    scans = {name: resample(image, grid) for name, image in images.items()}
    if request.param == "enhanced":
        for name, image in scans.items():
            write_enhanced(image, tmp_path / "exam" / name[::-1], **HEADERS[name])
    else:
        write_exam(scans, tmp_path / "exam")
    labels = labels_on(clean.labels, grid)
    return replace(
        bratskit.Exam.from_segmentation(clean),
        labels=labels,
        original=labels,
        dicom_link=DicomLink.to(bratskit.load_study(tmp_path / "exam").dicom),
    )


def test_dcmqi_reads_back_the_same_voxels(result, tmp_path):
    export_result(result, "dicom-seg", tmp_path / "seg.dcm")
    reader = Path(sysconfig.get_path("scripts"), "segimage2itkimage")
    subprocess.run(
        [reader, "--inputDICOM", tmp_path / "seg.dcm", "--outputDirectory", tmp_path, "-t", "nrrd"],
        check=True,
        capture_output=True,
    )
    dataset = pydicom.dcmread(tmp_path / "seg.dcm")
    assert (str(dataset.PatientName), dataset.PatientID) == (PATIENT["PatientName"], PATIENT["PatientID"])
    for label, segment in zip(result.segments, dataset.SegmentSequence, strict=True):
        read = sitk.ReadImage(tmp_path / f"{segment.SegmentNumber}.nrrd")
        assert segment.SegmentedPropertyTypeCodeSequence[0].CodeValue == label.code.value
        assert np.array_equal(array(labels_on(read, Grid.of(result.labels))) > 0, array(result.labels) == label)


def test_rtstruct_contours_enclose_the_same_voxels_on_the_slices_that_they_name(result, tmp_path):
    export_result(result, "rtstruct", tmp_path / "rt.dcm")
    dataset, grid = pydicom.dcmread(tmp_path / "rt.dcm"), Grid.of(result.labels)
    assert str(dataset.PatientName) == PATIENT["PatientName"]
    sources = {
        (h := pydicom.dcmread(path)).SOPInstanceUID: h for path in (tmp_path / "exam").rglob("*") if path.is_file()
    }
    pixels = np.indices(grid.size[:2]).T.reshape(-1, 2)
    for label, region in zip(result.segments, dataset.ROIContourSequence, strict=True):
        filled = np.zeros(grid.shape, bool)
        for contour in region.ContourSequence:
            indices = grid.indices(np.reshape(contour.ContourData, (-1, 3)))
            filled[round(indices[0, 2])] ^= Polygon(indices[:, :2]).contains_points(pixels).reshape(grid.shape[1:])
            named = contour.ContourImageSequence[0]
            source = sources[named.ReferencedSOPInstanceUID]
            assert named.get("ReferencedFrameNumber", source.InstanceNumber) == round(indices[0, 2]) + 1
        assert np.array_equal(filled, array(result.labels) == label)


@pytest.mark.parametrize("orientation", ["LPS", "RPS"])
def test_stl_surfaces_are_closed_face_outwards_and_lie_on_the_mask(clean, tmp_path, orientation):
    export_result(
        replace(bratskit.Exam.from_segmentation(clean), labels=sitk.DICOMOrient(clean.labels, orientation)),
        "stl",
        tmp_path,
    )
    reader = vtk.vtkSTLReader()
    reader.SetFileName(str(tmp_path / "core.stl"))
    reader.Update()
    surface = reader.GetOutput()
    points = numpy_support.vtk_to_numpy(surface.GetPoints().GetData())
    triangles = points[numpy_support.vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)]
    core = Grid.of(clean.labels).points(np.argwhere(np.isin(array(clean.labels), (1, 4)))[:, ::-1])
    assert vtk.vtkSelectEnclosedPoints.IsSurfaceClosed(surface)
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(len(core), rel=0.02)
    assert [*points.min(0), *points.max(0)] == pytest.approx([*core.min(0) - 0.5, *core.max(0) + 0.5], abs=0.45)


def test_the_command_finds_the_series_says_what_it_carries_and_prints_no_name(images, tmp_path):
    write_exam(images, tmp_path / "exam", **{name: {"PatientName": "Erika"} for name in images})
    assert command("segment", tmp_path / "exam", "-o", tmp_path / "out").returncode == 0
    done = command("export", tmp_path / "out", "--format", "dicom-seg")
    assert "carries the patient's name" in done.stdout
    assert not any(word in done.stdout + done.stderr for word in IDENTIFIERS)
    assert "--overwrite" in refusal(command("export", tmp_path / "out", "--format", "dicom-seg"))
    shutil.move(tmp_path / "exam", tmp_path / "moved")
    assert "--dicom" in refusal(command("export", tmp_path / "out", "--format", "rtstruct"))
    assert command("export", tmp_path / "out", "--format", "rtstruct", "--dicom", tmp_path / "moved").returncode == 0


def test_a_result_of_image_files_has_no_series_to_refer_to(clean, tmp_path):
    with pytest.raises(BratsError, match="not made from DICOM"):
        export_result(bratskit.Exam.from_segmentation(clean), "dicom-seg", tmp_path / "a.dcm")
