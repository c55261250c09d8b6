"""Real DICOM files for tests, as scanners of three makers would label them."""

import numpy as np
import SimpleITK as sitk
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import EnhancedMRImageStorage, ExplicitVRLittleEndian, MRImageStorage, generate_uid
from pydicom.valuerep import format_number_as_ds

from bratskit.spatial.geometry import Grid

PATIENT = {"PatientName": "Müstermann^Erika", "PatientID": "ZX90417", "PatientBirthDate": "19640812"}
IDENTIFIERS = ("stermann", "Erika", "ZX90417", "19640812")
HEADERS = {
    "flair": dict(
        SeriesNumber=3,
        SeriesDescription="t2_tirm_tra_dark-fluid",
        RepetitionTime=9000,
        EchoTime=110,
        InversionTime=2500,
    ),
    "t1": dict(
        SeriesNumber=4,
        SeriesDescription="t1_mprage_tra",
        RepetitionTime=1900,
        EchoTime=3,
        InversionTime=900,
        SeriesTime="101000",
    ),
    "t1ce": dict(
        SeriesNumber=9,
        SeriesDescription="t1_mprage_tra_KM",
        RepetitionTime=1900,
        EchoTime=3,
        InversionTime=900,
        ContrastBolusAgent="Dotarem",
        SeriesTime="103000",
    ),
    "t2": dict(SeriesNumber=5, SeriesDescription="t2_tse_tra", RepetitionTime=5000, EchoTime=95),
}


def _decimals(values):
    return [format_number_as_ds(round(float(value), 7)) for value in values]


def _dataset(**fields):
    dataset = Dataset()
    for keyword, value in fields.items():
        if value is not None:
            setattr(dataset, keyword, value)
    return dataset


def _header(sop_class, fields):
    defaults = dict(
        SpecificCharacterSet="ISO_IR 192",
        SOPClassUID=sop_class,
        SOPInstanceUID=generate_uid(),
        Modality="MR",
        PatientSex="F",
        StudyDate="20240305",
        StudyTime="100000",
        StudyID="1",
        AccessionNumber="A1",
        ReferringPhysicianName="",
        StudyInstanceUID="1.2.826.0.1.3680043.8.498.1",
        FrameOfReferenceUID="1.2.826.0.1.3680043.8.498.2",
        ImageType=["ORIGINAL", "PRIMARY", "M"],
    )
    dataset = _dataset(**defaults | PATIENT | fields)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return dataset


def _layout(image):
    grid = Grid.of(image)
    voxels = np.rint(sitk.GetArrayFromImage(image)).clip(0, 65535).astype(np.uint16)
    positions = [_decimals(grid.points(np.array([0, 0, z]))) for z in range(len(voxels))]
    measures = dict(PixelSpacing=_decimals(grid.spacing[1::-1]), SliceThickness=_decimals(grid.spacing[2:])[0])
    return voxels, positions, _decimals(grid.direction.T[:2].ravel()), measures


def write_series(image, folder, compression=None, **fields):
    """One file a slice, with no extension and in an order that says nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    voxels, positions, orientation, measures = _layout(image)
    fields = dict(SeriesInstanceUID=generate_uid(), ImageOrientationPatient=orientation, **measures) | fields
    paths = [folder / f"IM{number:04d}" for number in np.random.default_rng(0).permutation(len(voxels))]
    for z, path in enumerate(paths):
        dataset = _header(MRImageStorage, dict(InstanceNumber=z + 1, ImagePositionPatient=positions[z]) | fields)
        dataset.set_pixel_data(voxels[z], "MONOCHROME2", 16)
        if compression:
            dataset.compress(compression)
        dataset.save_as(path, enforce_file_format=True)
    return paths


def write_enhanced(image, path, RepetitionTime, EchoTime, InversionTime=None, **fields):
    """One file, in which each frame has a rescale slope of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    voxels, positions, orientation, measures = _layout(image)
    gains = 1 + np.arange(len(voxels), dtype=np.uint16) % 2
    dataset = _header(EnhancedMRImageStorage, dict(SeriesInstanceUID=generate_uid(), InstanceNumber=1) | fields)
    dataset.SharedFunctionalGroupsSequence = [
        _dataset(
            PixelMeasuresSequence=[_dataset(**measures)],
            PlaneOrientationSequence=[_dataset(ImageOrientationPatient=orientation)],
            MRTimingAndRelatedParametersSequence=[_dataset(RepetitionTime=RepetitionTime)],
            MRModifierSequence=[_dataset(InversionTimes=InversionTime)],
        )
    ]
    dataset.PerFrameFunctionalGroupsSequence = [
        _dataset(
            PlanePositionSequence=[_dataset(ImagePositionPatient=position)],
            MREchoSequence=[_dataset(EffectiveEchoTime=EchoTime)],
            PixelValueTransformationSequence=[_dataset(RescaleSlope=1 / gain, RescaleIntercept=0)],
        )
        for position, gain in zip(positions, gains, strict=True)
    ]
    dataset.set_pixel_data(voxels * gains[:, None, None], "MONOCHROME2", 16)
    dataset.save_as(path, enforce_file_format=True)


def write_exam(images, folder, **changes):
    """`changes` holds, for each sequence, the header fields to change."""
    return {
        name: write_series(image, folder / f"SE{i}", **HEADERS[name] | changes.get(name, {}))
        for i, (name, image) in enumerate(images.items())
    }
