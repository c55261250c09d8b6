"""Numbers and dates as a report writes them."""

import datetime
import re

from bratskit.analysis.lesions import Lesion
from bratskit.analysis.measurements import Measurements
from bratskit.base.choices import Basis
from bratskit.segmentation.labels import Label

TIMES = "\N{MULTIPLICATION SIGN}"
BASIS_WORDS = {Basis.ENHANCING: "enhancing", Basis.FLAIR: "T2/FLAIR"}
# No label tells edema from tumor that does not enhance, and in a low-grade glioma it is mostly the latter.
EDEMA_WORDS = "Edema or infiltration"
_LEAST_SHOWN_ML = 0.05
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def date_words(day: datetime.date) -> str:
    """As in "5 March 2024", which reads the same on both sides of the Atlantic."""
    return f"{day.day} {day:%B %Y}"


def volume_words(ml: float, is_lower_bound: bool = False) -> str:
    """As in "22.1 mL". A trace is never rounded to nothing."""
    if 0 < ml < _LEAST_SHOWN_ML:
        return "a trace" if is_lower_bound else "under 0.1 mL"
    return f"at least {ml:.1f} mL" if is_lower_bound else f"{ml:.1f} mL"


def volume_headings(found: Measurements) -> dict[str, str]:
    """What the report and the panel call each volume, by its key."""
    return found.volume_names | {Label.EDEMA.key: EDEMA_WORDS}


def size_words(lesion: Lesion, times: str = TIMES) -> str:
    """Both diameters, in mm."""
    long, perpendicular = lesion.diameters_mm
    return f"{long:.1f} {times} {perpendicular:.1f} mm"


def area_words(mm2: float) -> str:
    """A product of diameters."""
    return f"{mm2:.0f} mm²"


def counted(count: int, noun: str) -> str:
    """As in "1 lesion" and "2 lesions"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def sentence(words: str) -> str:
    """With a capital and a full stop. `str.capitalize` would spoil FLAIR and mL."""
    return f"{words[0].upper()}{words[1:]}."


def plain_line(text: str) -> str:
    """Typed text on one line, without the control characters that no page or DICOM header can hold."""
    return " ".join(_CONTROL_CHARACTERS.sub(" ", text).split())
