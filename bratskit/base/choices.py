"""What a user chooses between. Free of heavy imports, for the argument parser and the Slicer panel."""

from enum import StrEnum

DISCLAIMER = "Research software, not a medical device."
DEFAULT_MEMORY_GB = 2.0
RESULT_MASK_NAME = "segmentation.seg.nrrd"


class Model(StrEnum):
    UNET3D = "unet3d"
    UNET2D = "unet2d"
    ENSEMBLE = "ensemble"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


class Resection(StrEnum):
    UNKNOWN = "unknown"
    GROSS_TOTAL = "gtr"
    SUBTOTAL = "str"
    BIOPSY = "biopsy"


class Estimator(StrEnum):
    """The shipped survival models. The first is the default."""

    POOLED = "pooled"
    PAPER = "paper"

    @classmethod
    def named(cls, name: str) -> "Estimator | None":
        """None for any other model."""
        return cls(name) if name in list(cls) else None


class Plane(StrEnum):
    AXIAL = "axial"
    CORONAL = "coronal"
    SAGITTAL = "sagittal"


class Basis(StrEnum):
    """What RANO diameters measure: the enhancing lesions, the FLAIR lesions, or both with a sum each."""

    ENHANCING = "enhancing"
    FLAIR = "flair"
    BOTH = "both"

    @property
    def kinds(self) -> tuple["Basis", ...]:
        """The kinds of lesion that are measured."""
        return (Basis.ENHANCING, Basis.FLAIR) if self is Basis.BOTH else (self,)


class DiameterKind(StrEnum):
    LONG = "long"
    PERPENDICULAR = "perpendicular"


class MaskFile(StrEnum):
    """A result folder holds its mask twice: for Slicer, and for other tools. A reader may edit either."""

    SEG_NRRD = RESULT_MASK_NAME
    NIFTI = "segmentation.nii.gz"


class ExportFormat(StrEnum):
    DICOM_SEG = "dicom-seg"
    RTSTRUCT = "rtstruct"
    STL = "stl"
    BURNT_IN = "burnt-in"
    MARKUPS = "markups"


DEFAULT_EXPORT_NAMES = {
    ExportFormat.DICOM_SEG: "dicom-seg.dcm",
    ExportFormat.RTSTRUCT: "rtstruct.dcm",
    ExportFormat.STL: "stl",
    ExportFormat.BURNT_IN: "burnt-in",
    ExportFormat.MARKUPS: "trajectory.mrk.json",
}
