"""Reading our DICOM back with other people's tools."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from matplotlib.path import Path as Polygon

from bratskit.spatial.geometry import labels_on

needs_dciodvfy = pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dciodvfy, from Debian's dicom3tools")


def dciodvfy_errors(path):
    done = subprocess.run(["dciodvfy", path], capture_output=True, encoding="utf-8", errors="replace")
    errors = [line for line in done.stderr.splitlines() if line.startswith(("Error", "Abort"))]
    assert errors or done.returncode == 0, done.stderr
    return errors


def seg_masks(path, grid):
    """Each segment's voxels on the grid by its name, as dcmqi reads them."""
    folder = path.with_suffix(".read")
    folder.mkdir(exist_ok=True)
    reader = Path(sysconfig.get_path("scripts"), "segimage2itkimage")
    command = [reader, "--inputDICOM", path, "--outputDirectory", folder, "-t", "nrrd"]
    subprocess.run(command, check=True, capture_output=True)
    masks = {}
    for segment in pydicom.dcmread(path).SegmentSequence:
        image = sitk.ReadImage(folder / f"{segment.SegmentNumber}.nrrd")
        masks[segment.SegmentLabel] = sitk.GetArrayFromImage(labels_on(image, grid)) > 0
    return masks


def rtstruct_masks(path, grid):
    """Each region's voxels by its name: those whose centres lie inside an odd number of its contours."""
    dataset = pydicom.dcmread(path)
    pixels = np.indices(grid.size[:2]).T.reshape(-1, 2)
    masks = {}
    for region, outlines in zip(dataset.StructureSetROISequence, dataset.ROIContourSequence, strict=True):
        filled = np.zeros(grid.shape, bool)
        for contour in outlines.ContourSequence:
            indices = grid.indices(np.reshape(contour.ContourData, (-1, 3)))
            assert np.ptp(indices[:, 2]) < 0.01
            filled[round(indices[0, 2])] ^= Polygon(indices[:, :2]).contains_points(pixels).reshape(grid.shape[1:])
        masks[region.ROIName] = filled
    return masks


def series_image(folder):
    """A series as ITK reads it."""
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
