"""What a user chooses between. Free of heavy imports, for the argument parser and the Slicer panel."""

from enum import StrEnum

DISCLAIMER = "Research software, not a medical device."
DEFAULT_MEMORY_GB = 2.0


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
    """The shipped survival models. The first scores better, and is the default."""

    POOLED = "pooled"
    PAPER = "paper"
