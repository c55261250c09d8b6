"""What a file name, a volume's name or a series description says about its sequence."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from bratskit.study.sequences import Sequence


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{alternatives})(?![a-z])")


_NOT_ANATOMY = _words(
    r"seg|segmentation|(?:brain)?mask|labels?|labelmap|truth|gt|roi|pred|prediction|probabilit\w+|uncertainty"
    r"|locali[sz]er|loc|scout|aahead|aahscout|survey|calibration|asset|plane"
    r"|dwi|dti|diff|diffusion|adc|trace|fa|perf|perfusion|pwi|dsc|dce|asl|bold|fmri|cbv|cbf"
    r"|swi|swan|venobold|hemo|t2 star|t2star|t2 ffe|t2 gre|tof|mra|mrv|angio|mip|minip|phase|map|ciss|fiesta|stir|dir"
    r"|subtraction|subtr|subtraktion|soustraction|sub(?= *$)|pd(?! t2)"
)
_PREFIX = r"(?:[se]|3d|ax|sag|cor|tra)?"
_FLAIR = _words(rf"{_PREFIX}(?:t2)?flair|fla|t2 ?f|dark ?fluid|da fl|tirm")
_T1 = _words(rf"{_PREFIX}(?:ce|c)?t1(?!\d)(?:w|n|c|ce|gd|km|post|pre)?|mp ?rage|f?spgr|bravo")
_T2 = _words(rf"{_PREFIX}t2(?!\d)w?")
_T1_FLAIR = re.compile(r"t1w? flair")
_AGENT = r"c|ce|cm|km|mdc|gd|gad|gado\w*|dotarem|contrast[eo]?|kontrast\w*|inj\w*"
_PLAIN = _words(
    rf"pre|pre(?:{_AGENT})|t1pre|t1n|nativ[eo]?|plain|"
    rf"(?:ohne|sans|sin|senza|sem|zonder|without|wo|no|non|vor) ?(?:{_AGENT})|wo"
)
_ENHANCED = _words(rf"{_AGENT}|post|post(?:{_AGENT})|(?:ce|c)t1w?|t1w?(?:c|ce|gd|km|post)|enhanced")
_TREATMENT = _words(r"(?:pre|post) ?(?:op\w*|treatment|surgery|rt|process\w*)")
NNUNET_CHANNEL = re.compile(r"_000\d$")


@dataclass(frozen=True)
class NameReading:
    """`weighting` is never T1CE: `contrast` tells the two T1s apart, where the name says."""

    weighting: Sequence | None = None
    contrast: bool | None = None
    is_other: bool = False

    @property
    def sequence(self) -> Sequence | None:
        return Sequence.T1CE if self.weighting is Sequence.T1 and self.contrast else self.weighting


def _tokens(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).lower().replace("t2*", "t2star").replace("w/o", "wo")
    return re.findall(r"[a-z0-9]+", re.sub("[\u0300-\u036f]", "", plain))


def read_name(name: str) -> NameReading:
    text = _TREATMENT.sub("", " ".join(_tokens(name)))
    contrast = False if _PLAIN.search(text) else True if _ENHANCED.search(text) else None
    if _NOT_ANATOMY.search(text):
        return NameReading(is_other=True)
    if _FLAIR.search(text) and not _T1_FLAIR.search(text):
        return NameReading(Sequence.FLAIR, contrast)
    # An earlier "t1" or "t2" is more likely a time point.
    found = [
        (match.end(), sequence)
        for sequence, p in ((Sequence.T1, _T1), (Sequence.T2, _T2))
        for match in p.finditer(text)
    ]
    return NameReading(max(found)[1] if found else None, contrast)


def sequences_of_names(names: Iterable[str]) -> list[Sequence | None]:
    """The sequence of each name of one study. Words that they all begin with are the patient's, and say nothing."""
    tokens = [_tokens(name) for name in names]
    telling = [words for words in tokens if any(p.search(" ".join(words)) for p in (_FLAIR, _T1, _T2))]
    columns = zip(*telling, strict=False) if len(telling) > 2 else ()
    shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    rests = [words[len(shared) :] if words[: len(shared)] == shared and words != shared else words for words in tokens]
    return [read_name(" ".join(words)).sequence for words in rests]
