"""Which of a reader's segments are parts of the tumor. Readers rename, recode and add segments as they please."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from bratskit.segmentation.labels import TUMOR_PARTS, Label


@dataclass(frozen=True)
class SegmentHeader:
    """A segment as Slicer describes it. `terminology` is its TerminologyEntry tag."""

    id: str
    name: str
    terminology: str = ""

    def with_id(self, segment_id: str) -> "SegmentHeader":
        return SegmentHeader(segment_id, self.name, self.terminology)


# A name with one of these words is no part of the tumor, whatever else it says: "edema margin", "not necrosis".
_SOMETHING_ELSE = re.compile(
    r"\b(not|no|kein|exclud\w*|ignor\w*|old|prior|previous|copy|margin|[gcp]tv|artefacts?|artifacts?|blood|blutung"
    r"|ha?emorrhage|ha?ematoma|vessels?|arter(y|ies)|veins?|sinus|ventric\w*|tracts?|plexus|dura|brain|skull|scalp"
    r"|infarct\w*|ischa?emi\w*|calcif\w*|gliosis|scar|meningioma|biopsy|trajectory|radionecrosis|radiation)\b"
)
_WORDS = {
    Label.CAVITY: r"\b(cavity|cavite|cavidad|\w*hoh?le|\w*hoehle|cyst|zyste)\b|^(rc|resection)$",
    Label.NECROSIS: r"\b(ne[ck]ro\w*|ncr|netc?)\b|\bnon ?enhanc\w*( tumou?r)? core\b|^non ?enhanc\w*( tumou?r)?$",
    Label.EDEMA: r"\b(o?edema?|oedeme|edeme|odem|snfh)\b|^ed$|\bflair (hyperintensity|abnormality)\b",
    Label.ENHANCING: r"(?<!non )\benhanc\w*|^(et|ce|cet|ce tumou?r)$|\b(km|kontrastmittel) ?auf\w*|\brehauss\w*",
    Label.UNSPECIFIED: r"\bunspecified\b",
}
# Slicer names the segments of an imported label map by their values, and those that a reader adds by their count.
_NUMBERED = re.compile(r"(?:segment|label) ?(\d+)")


def recognise(headers: Iterable[SegmentHeader]) -> dict[str, Label]:
    """The label of each segment that has one, by its ID."""
    labels: dict[str, Label] = {}
    numbered: dict[str, int] = {}
    for header in headers:
        if label := _label_of(header):
            labels[header.id] = label
        elif match := _NUMBERED.fullmatch(_words_of(header.name)):
            numbered[header.id] = int(match[1])
    # 1, 2 and 4 with no 3 are BraTS's values, unless other segments already are those parts.
    values = set(numbered.values())
    if Label.ENHANCING in values and values <= set(TUMOR_PARTS) - set(labels.values()):
        labels |= {segment_id: Label(value) for segment_id, value in numbered.items()}
    return labels


def label_of_name(name: str) -> Label | None:
    """The one label that a name speaks of, if there is exactly one."""
    named = _labels_named(_words_of(name))
    return named[0] if len(named) == 1 else None


def _label_of(header: SegmentHeader) -> Label | None:
    """The name counts first, since it is what the reader sees; then the code; then the ID."""
    if _SOMETHING_ELSE.search(_words_of(header.name)):
        return None
    # Slicer codes every new segment, often as a mass, so only the codes of the three parts say anything.
    by_code = (label for label in TUMOR_PARTS if f"~{label.code.scheme}^{label.code.value}^" in header.terminology)
    by_id = (label for label in Label if header.id == label.key)
    return label_of_name(header.name) or next(by_code, None) or next(by_id, None)


def _labels_named(words: str) -> list[Label]:
    return [label for label, pattern in _WORDS.items() if re.search(pattern, words)]


def _words_of(name: str) -> str:
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unaccented)
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))
