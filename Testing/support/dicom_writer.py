"""Real DICOM files for tests, as scanners of three makers would label them."""

import numpy as np
import SimpleITK as sitk
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.tag import Tag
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


def _code(value, meaning, **more):
    return _dataset(CodeValue=value, CodingSchemeDesignator="SCT", CodeMeaning=meaning, **more)


def _dimensions():
    uid = generate_uid()
    indices = [
        _dataset(
            DimensionOrganizationUID=uid,
            DimensionIndexPointer=Tag(keyword),
            FunctionalGroupPointer=Tag("FrameContentSequence"),
        )
        for keyword in ("StackID", "InStackPositionNumber")
    ]
    return dict(DimensionOrganizationSequence=[_dataset(DimensionOrganizationUID=uid)], DimensionIndexSequence=indices)


def write_enhanced(image, path, RepetitionTime, EchoTime, InversionTime=None, *, per_frame_geometry=False, **fields):
    """One file, laid out as Siemens XA and Philips do it. Each frame has a rescale slope of its own.

    The standard lets pixel measures and orientation be shared. Both makers repeat them in every frame, and so
    does `per_frame_geometry`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    voxels, positions, orientation, measures = _layout(image)
    gains = 1 + np.arange(len(voxels), dtype=np.uint16) % 2
    agent = fields.pop("ContrastBolusAgent", None)
    started = "20240305" + (fields.get("SeriesTime") or "100500")
    description = dict(
        PixelPresentation="MONOCHROME",
        VolumetricProperties="VOLUME",
        VolumeBasedCalculationTechnique="NONE",
        ComplexImageComponent="MAGNITUDE",
        AcquisitionContrast="UNKNOWN",
    )
    defaults = dict(
        SeriesInstanceUID=generate_uid(),
        InstanceNumber=1,
        ImageType=["ORIGINAL", "PRIMARY", "M", "NONE"],
        AcquisitionDateTime=started,
        ContentQualification="PRODUCT",
        BurnedInAnnotation="NO",
        LossyImageCompression="00",
        PresentationLUTShape="IDENTITY",
        PatientPosition="HFS",
        AcquisitionContextSequence=[],
        ContrastBolusAgentSequence=[_code("58281002", agent, ContrastBolusAgentNumber=1)] if agent else None,
    )
    dataset = _header(EnhancedMRImageStorage, defaults | description | _dimensions() | fields)
    geometry = dict(
        PixelMeasuresSequence=[_dataset(**measures)],
        PlaneOrientationSequence=[_dataset(ImageOrientationPatient=orientation)],
    )
    dataset.SharedFunctionalGroupsSequence = [
        _dataset(
            MRTimingAndRelatedParametersSequence=[_dataset(RepetitionTime=RepetitionTime)],
            MRModifierSequence=[
                _dataset(InversionRecovery="YES" if InversionTime else "NO", InversionTimes=InversionTime)
            ],
            FrameAnatomySequence=[_dataset(AnatomicRegionSequence=[_code("12738006", "Brain")], FrameLaterality="U")],
            **({} if per_frame_geometry else geometry),
        )
    ]
    dataset.PerFrameFunctionalGroupsSequence = [
        _dataset(
            FrameContentSequence=[
                _dataset(
                    FrameAcquisitionDateTime=started,
                    StackID="1",
                    InStackPositionNumber=number,
                    DimensionIndexValues=[1, number],
                )
            ],
            MRImageFrameTypeSequence=[_dataset(FrameType=dataset.get("ImageType"), **description)],
            PlanePositionSequence=[_dataset(ImagePositionPatient=position)],
            MREchoSequence=[_dataset(EffectiveEchoTime=EchoTime)],
            PixelValueTransformationSequence=[_dataset(RescaleSlope=1 / gain, RescaleIntercept=0, RescaleType="US")],
            **(geometry if per_frame_geometry else {}),
        )
        for number, (position, gain) in enumerate(zip(positions, gains, strict=True), 1)
    ]
    dataset.set_pixel_data(voxels * gains[:, None, None], "MONOCHROME2", 16)
    dataset.save_as(path, enforce_file_format=True)


def write_exam(images, folder, **changes):
    """`changes` holds, for each sequence, the header fields to change."""
    return {
        name: write_series(image, folder / f"SE{i}", **HEADERS[name] | changes.get(name, {}))
        for i, (name, image) in enumerate(images.items())
    }
