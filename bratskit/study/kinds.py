"""Our own words for what an image is. No text from a header is ever shown or stored, so these stand in for it."""

from enum import StrEnum

from bratskit.study.sequences import Sequence


class Kind(StrEnum):
    """An image that is none of the four sequences."""

    MASK = "mask"
    LOCALISER = "localiser"
    CALIBRATION = "field map or calibration"
    DIFFUSION = "diffusion"
    PERFUSION = "perfusion or dynamic series"
    FUNCTIONAL = "functional MRI or spectroscopy"
    SUSCEPTIBILITY = "T2* or susceptibility"
    ANGIOGRAPHY = "angiography"
    FLUID = "CISS or myelography"
    INVERSION = "other inversion recovery"
    SUBTRACTION = "subtraction"
    COMPUTED = "map, projection or phase image"
    FAT = "Dixon fat image"
    PROTON_DENSITY = "proton density"
    OTHER_WEIGHTING = "other weighting"
    OWN_EXPORT = "exported by bratskit"
    COLOUR = "colour picture"
    NOT_MR = "not an MR image"
    NO_VOLUME = "not a volume"


class Part(StrEnum):
    """One of several images that a single acquisition gives, from the most to the least useful."""

    WATER = "water"
    MAGNITUDE = "magnitude"
    IN_PHASE = "in phase"
    OPPOSED_PHASE = "opposed phase"
    REAL = "real part"


def describe_weighting(weighting: Sequence | None, says_contrast: bool | None) -> str:
    """Such as "T1 after contrast"."""
    name = weighting.display_name if weighting else "unrecognised"
    if says_contrast is None:
        return name
    return f"{name} after contrast" if says_contrast else f"{name} before contrast"
