"""What a series is, from its description and its timing."""

from dataclasses import dataclass

import numpy as np

from bratskit.study.dicom.headers import Frame
from bratskit.study.dicom.series import Series
from bratskit.study.names import read_name
from bratskit.study.sequences import Sequence
from bratskit.study.study import MIN_SLICES

_OTHER_IMAGE_TYPES = {
    *("LOCALIZER", "PROJECTION IMAGE", "MIP", "MNIP", "MIN IP", "SUB", "SUBTRACTION", "MOSAIC"),
    *("DIFFUSION", "ADC", "PERFUSION", "P", "PHASE", "PHASE MAP", "SCREEN SAVE", "T1 MAP", "T2 MAP"),
}
_THIN_SLICES = 90


@dataclass(frozen=True)
class Weighting:
    """`sequence` is FLAIR, T1, T2 or None. Among series of one sequence, the highest `quality` is used."""

    sequence: Sequence | None
    note: str
    says_contrast: bool | None = None
    quality: tuple[bool, ...] = ()


def weighting_of(series: Series) -> Weighting:
    frame = series.first
    described, protocol = read_name(frame.text("SeriesDescription")), read_name(frame.text("ProtocolName"))
    image_type = {str(value).upper() for value in frame.values("ImageType")}
    if frame.text("Modality") not in ("MR", "") or not series.normal.any():
        return Weighting(None, "not an MR image")
    if len(series.frames) < MIN_SLICES:
        return Weighting(None, "too few slices")
    if described.is_other or image_type & _OTHER_IMAGE_TYPES:
        return Weighting(None, "another kind of series")
    named = described.weighting or protocol.weighting
    timed = _from_timing(frame)
    # Timing outranks a name: "T1 FLAIR" is a T1, a "PD/T2" pair holds one T2, and a gradient-echo "T2" is none.
    has_timing = frame.number("EchoTime") > 0 and frame.number("RepetitionTime") > 0
    sequence: Sequence | None
    if named is Sequence.FLAIR and timed is Sequence.T2:
        sequence = named  # Many FLAIR headers leave out the inversion time.
    elif named is Sequence.T2 and has_timing and frame.number("EchoTime") < 50:
        sequence = None
    else:
        sequence = timed or named
    is_echo_planar = "EP" in frame.values("ScanningSequence") or frame.text("EchoPlanarPulseSequence") == "YES"
    if not sequence or (not named and (is_echo_planar or protocol.is_other)):
        return Weighting(None, "another kind of series")
    is_3d = frame.text("MRAcquisitionType") == "3D" or len(series.frames) >= _THIN_SLICES
    is_axial = int(np.abs(series.normal).argmax()) == 2
    quality = ("DERIVED" not in image_type, not is_echo_planar, is_3d, bool(named), is_axial)
    says_contrast = described.contrast if described.contrast is not None else protocol.contrast
    return Weighting(sequence, f"another {sequence.display_name}-weighted series is preferred", says_contrast, quality)


def _from_timing(frame: Frame) -> Sequence | None:
    """All times are in ms."""
    repetition, echo, inversion = map(frame.number, ("RepetitionTime", "EchoTime", "InversionTime"))
    if not (repetition and echo):
        return None
    if echo >= 60 and repetition >= 1500:
        return Sequence.FLAIR if inversion >= 1400 else None if inversion > 50 else Sequence.T2
    if echo <= 30 and 300 <= inversion < 1400:
        return Sequence.T1
    is_gradient_echo = "GR" in frame.values("ScanningSequence") or 0 < frame.number("FlipAngle") < 45
    return Sequence.T1 if repetition <= 900 and echo <= (10 if is_gradient_echo else 30) else None
