"""The source series again, with the structures' outlines in its pixels: what a navigation system can always read."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from pydicom.dataset import Dataset
from pydicom.uid import MRImageStorage
from scipy import ndimage

from bratskit.base.choices import DISCLAIMER
from bratskit.formats.dicom_objects import (
    decimals,
    item,
    long_string,
    new_object,
    new_uid,
    orientation_of,
    pixel_measures,
)
from bratskit.formats.dicom_source import SourceSeries
from bratskit.formats.structures import ExportStructure
from bratskit.spatial import boxes
from bratskit.spatial.geometry import labels_on

_SERIES_NUMBER = 9003
# Outlines lie between 1.5 and 2 times the brightest voxel, and must fit into 15 bits, which some systems assume.
_MAX_IMAGE_VALUE = 16_000
_RESCALED_MAXIMUM = 2000
# Thinner slices are viewed in all three planes, so their outlines are closed above and below. On thicker ones that
# would paint over much of the tumor.
_THICKEST_CLOSED_SLICE_MM = 1.5
# The window's white lies this far above the brightest tissue, so that an outline stands out on an enhancing rim.
_WINDOW_HEADROOM = 1.3
_DASH_VOXELS = 3


@dataclass(frozen=True)
class _Picture:
    voxels: np.ndarray
    white: int
    legend: str


def burnt_in_series(
    source: SourceSeries, structures: Sequence[ExportStructure], sequence_name: str
) -> Iterator[Dataset]:
    """One classic MR image for each plane of `source.grid`, which covers the structures. It needs `source.image`.

    Each structure's outermost voxels get a value of their own, above every value of the image.
    """
    picture = _outlined(source, structures)
    shared = _series_header(source, picture, f"{sequence_name} with outlines (research use only)")
    for z, plane in enumerate(picture.voxels):
        image = deepcopy(shared)
        position = decimals(source.plane_origin(z))
        image.update(item(SOPInstanceUID=new_uid(), InstanceNumber=z + 1, ImagePositionPatient=position))
        image.set_pixel_data(plane, "MONOCHROME2", 16, generate_instance_uid=False)
        yield image


def _outlined(source: SourceSeries, structures: Sequence[ExportStructure]) -> _Picture:
    voxels = _stored_values(sitk.GetArrayFromImage(labels_on(source.image, source.grid)))
    brightest = max(int(voxels.max()), 2 * len(structures))
    tissue = voxels[voxels >= voxels.mean()]
    white = round(_WINDOW_HEADROOM * max(float(np.quantile(tissue, 0.995)), 1))
    levels = np.linspace(2 * brightest, 1.5 * brightest, len(structures)).astype(int).tolist()
    is_closed = source.grid.spacing[2] <= _THICKEST_CLOSED_SLICE_MM
    legend = []
    for structure, level in zip(structures, levels, strict=True):
        inside = structure.voxels_on(source.grid)
        box = boxes.bounding_box(inside)
        assert box
        outline = _outline(inside[box], is_closed)
        if structure.is_dashed:
            outline &= _chequered(outline.shape)
        voxels[box][outline] = level
        legend.append(f"{long_string(structure.name)} = {level}")
    return _Picture(voxels, white, "; ".join(legend))


def _stored_values(values: np.ndarray) -> np.ndarray:
    """The image's own values, unless they are too large, or too small to be whole numbers."""
    values = values.clip(min=0)
    brightest = values.max()
    is_too_fine = brightest < _RESCALED_MAXIMUM and not np.array_equal(values, np.rint(values))
    if brightest > _MAX_IMAGE_VALUE:
        values *= _MAX_IMAGE_VALUE / brightest
    elif is_too_fine:
        values *= _RESCALED_MAXIMUM / brightest
    return np.rint(values).astype(np.uint16)


def _outline(inside: np.ndarray, is_closed: bool) -> np.ndarray:
    neighbours = ndimage.generate_binary_structure(3, 1)
    if not is_closed:
        neighbours = neighbours[1:2]
    return inside & ~ndimage.binary_erosion(inside, neighbours)


def _chequered(shape: tuple[int, ...]) -> np.ndarray:
    """Alternating cubes, which cut an outline into dashes in any plane."""
    z, y, x = (indices // _DASH_VOXELS for indices in np.indices(shape, sparse=True))
    return (z + y + x) % 2 == 0


def _series_header(source: SourceSeries, picture: _Picture, description: str) -> Dataset:
    header = new_object(source, MRImageStorage, "MR", _SERIES_NUMBER, description)
    # This series refers to no other, so it can stand alone where an anonymiser has removed these.
    header.setdefault("StudyInstanceUID", new_uid())
    header.setdefault("FrameOfReferenceUID", new_uid())
    header.setdefault("PatientPosition", "")
    header.update(pixel_measures(source.grid))
    content = item(
        ImageType=["DERIVED", "SECONDARY", "OTHER"],
        DerivationDescription="Outlines of structures replace some of the image's pixels.",
        ImageComments=f"Pixel values of the outlines: {picture.legend}. {DISCLAIMER}",
        ContentDate=header.InstanceCreationDate,
        ContentTime=header.InstanceCreationTime,
        BodyPartExamined="BRAIN",
        ImageOrientationPatient=orientation_of(source.grid),
        WindowCenter=picture.white / 2,
        WindowWidth=picture.white,
        # "Research mode": the pixels are no longer those of the acquisition.
        ScanningSequence="RM",
        SequenceVariant="NONE",
        ScanOptions="",
        MRAcquisitionType="",
        RepetitionTime=None,
        EchoTime=None,
        EchoTrainLength=None,
    )
    header.update(content)
    return header
