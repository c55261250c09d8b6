"""What a series is, from its description, its image type and its timing."""

from dataclasses import dataclass, replace

from bratskit.study.dicom.headers import Frame
from bratskit.study.dicom.series import Series
from bratskit.study.kinds import Kind, Part
from bratskit.study.names import NameReading, read_name
from bratskit.study.sequences import Sequence
from bratskit.study.study import MIN_SLICES

_KINDS_BY_TYPE = {
    Kind.LOCALISER: {"LOCALIZER", "POSDISP"},
    Kind.SUBTRACTION: {"SUB", "SUBTRACTION"},
    Kind.DIFFUSION: {"DIFFUSION", "ADC", "TRACEW"},
    Kind.PERFUSION: {"PERFUSION", "ASL"},
    Kind.FUNCTIONAL: {"MOSAIC", "FMRI"},
    Kind.FAT: {"F", "FAT"},
    Kind.CALIBRATION: {"FIELD_MAP", "B0", "B0_MAP", "B0 MAP", "B1", "B1_MAP"},
    Kind.COMPUTED: {
        *("PROJECTION IMAGE", "MIP", "MNIP", "MIN IP", "SCREEN SAVE", "T1 MAP", "T2 MAP", "T1_MAP", "T2_MAP"),
        *("P", "PHASE", "PHASE MAP", "I", "IMAGINARY"),
    },
}
_PARTS_BY_TYPE = {
    Part.WATER: {"W", "WATER"},
    Part.IN_PHASE: {"IP", "IN_PHASE"},
    Part.OPPOSED_PHASE: {"OP", "OPP_PHASE", "OUT_PHASE", "OUT_OF_PHASE"},
    Part.REAL: {"R", "REAL"},
}
_SHORTEST_T2_ECHO_MS = 50


@dataclass(frozen=True)
class Weighting:
    """`sequence` is FLAIR, T1 or T2, or else `kind` says what the series is. An unknown series has neither.

    `is_sure` is false where only a timing that other kinds of series share speaks for the sequence.
    """

    sequence: Sequence | None = None
    kind: Kind | None = None
    is_sure: bool = False


def image_type(frame: Frame) -> set[str]:
    """The words of the image's type, wherever its maker keeps them."""
    values = frame.values("ImageType") + frame.values("ComplexImageComponent")
    return {str(value).strip().upper() for value in values}


def part_of(frame: Frame, name: NameReading) -> Part:
    """Which of an acquisition's images this is."""
    words = image_type(frame)
    return next((part for part, types in _PARTS_BY_TYPE.items() if words & types), name.part or Part.MAGNITUDE)


def is_echo_planar(frame: Frame) -> bool:
    """Such images are distorted, even where they are meant as anatomy."""
    return "EP" in frame.values("ScanningSequence") or frame.text("EchoPlanarPulseSequence") == "YES"


def name_of(series: Series, exam: list[Series]) -> NameReading:
    """What the description says, and the protocol's name where the description is silent."""
    described = read_name(series.first.text("SeriesDescription"))
    protocol = read_name(series.first.text("ProtocolName"))
    if described.kind or _protocol_names_the_exam(series, protocol, exam):
        return described
    if described.contrast is None:
        described = replace(described, contrast=protocol.contrast)
    if not described.weighting:
        described = replace(described, weighting=protocol.weighting, kind=protocol.kind)
    return described


def _protocol_names_the_exam(series: Series, protocol: NameReading, exam: list[Series]) -> bool:
    """GE gives every series the exam's name, such as "Brain +C". Others give a reformat that of its source."""
    name = series.first.text("ProtocolName")
    sharing = [other.first for other in exam if other.first.text("ProtocolName") == name]
    if len({frame.number("RepetitionTime") for frame in sharing}) > 1:
        return True
    return not protocol.weighting and len({frame.text("SeriesDescription") for frame in sharing}) > 1


def weighting_of(series: Series, name: NameReading) -> Weighting:
    """Timing outranks a name: a "PD/T2" pair holds one T2, and a gradient-echo "T2" is none."""
    frame = series.first
    if kind := _other_kind(series, name):
        return Weighting(kind=kind)
    if not (frame.number("EchoTime") > 0 and frame.number("RepetitionTime") > 0):
        return Weighting(name.weighting, is_sure=bool(name.weighting))

    timed = _from_timing(frame)
    if name.weighting is Sequence.FLAIR and timed is Sequence.T2:
        return Weighting(Sequence.FLAIR, is_sure=True)  # Many FLAIR headers leave out the inversion time.
    if name.weighting is Sequence.T2 and frame.number("EchoTime") < _SHORTEST_T2_ECHO_MS:
        return Weighting(kind=Kind.OTHER_WEIGHTING)
    if name.weighting:
        return Weighting(timed or name.weighting, is_sure=True)
    if not timed or is_echo_planar(frame):
        return Weighting(kind=Kind.OTHER_WEIGHTING)
    return Weighting(timed, is_sure=name.contrast is not None or frame.number("InversionTime") > 0)


def _other_kind(series: Series, name: NameReading) -> Kind | None:
    frame = series.first
    if frame.text("Modality") not in ("MR", "") or not frame.number("Rows"):
        return Kind.NOT_MR
    if frame.text("Manufacturer") == "bratskit":
        return Kind.OWN_EXPORT
    if frame.is_colour and not name.weighting:
        return Kind.COLOUR
    words = image_type(frame)
    if kind := name.kind or next((kind for kind, types in _KINDS_BY_TYPE.items() if words & types), None):
        return kind
    return Kind.NO_VOLUME if len(series.frames) < MIN_SLICES else None


def _from_timing(frame: Frame) -> Sequence | None:
    """All times are in ms."""
    repetition = frame.number("RepetitionTime")
    echo = frame.number("EchoTime")
    inversion = frame.number("InversionTime")
    if echo >= 60 and repetition >= 1500:
        if inversion >= 1400:
            return Sequence.FLAIR
        return None if inversion > 50 else Sequence.T2
    if echo <= 30 and 300 <= inversion < 1400:
        return Sequence.T1
    says_gradient_echo = "GR" in frame.values("ScanningSequence") or frame.text("EchoPulseSequence") == "GRADIENT"
    is_gradient_echo = says_gradient_echo or 0 < frame.number("FlipAngle") < 45
    longest_echo = 10 if is_gradient_echo else 30
    return Sequence.T1 if repetition <= 900 and echo <= longest_echo else None
