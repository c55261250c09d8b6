"""What a file name, a volume's name or a series description says about its sequence."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from bratskit.study.kinds import Kind, Part
from bratskit.study.sequences import Sequence


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{alternatives})(?![a-z])")


# The first kind that matches is the one shown.
_KINDS = {
    Kind.MASK: _words(
        r"segm?|segmentation|(?:brain|tumou?r)?mask|labels?|labelmap|truth|gt|roi|pred|prediction"
        r"|probabilit\w+|uncertainty|margin|[gcp]tv"
    ),
    Kind.LOCALISER: _words(
        r"locali[sz]er\w*|loc|locator|scout\w*|aahead|aahscout|survey|pilot|scanogram|smartbrain|reperage"
        r"|(?:3|three|tri) ?pl(?:ane?)?|posdisp"
    ),
    Kind.CALIBRATION: _words(r"calib\w*|cal|ref ?scan|field ?map\w*|b[01] ?map\w*|phasediff|shim"),
    Kind.FUNCTIONAL: _words(r"bold|fc?mri|resting|svs|csi|mrs|spectro\w*"),
    Kind.DIFFUSION: _words(r"[a-z]?dwi|dw|[a-z]?dti|diff|diffusion|[a-z]?adc|tracew?|fa(?! ?\d)|tensor|resolve"),
    Kind.PERFUSION: _words(r"perf|perfusion|pwi|dsc|dce|p?c?asl|r?cb[vf]|mtt|ttp|dyn|dynamic|twist|tricks"),
    Kind.SUSCEPTIBILITY: _words(r"v?swip?|swan|venobold|ha?emo\w*|heme|t2 ?star\w*|medic|merge|qsm|mpgr"),
    Kind.ANGIOGRAPHY: _words(r"tof|mra|mrv|angio\w*|pca"),
    Kind.FLUID: _words(r"ciss|ci3d|fiesta|trufi|bffe|btfe|myelo\w*|mrcp"),
    Kind.INVERSION: _words(r"stir|dir|inv ?[12]|fgatir"),
    Kind.SUBTRACTION: _words(r"subtra\w*|subtr?|soustraction|sottrazione|sub(?! ?\d)"),
    Kind.COMPUTED: _words(r"mip|minip|(?:t[12])?map\w*|(?<!in )(?<!out )(?<!opp )(?<!of )pha(?:se)?|screen ?save"),
    Kind.FAT: _words(r"fat only|^fat(?! ?s[au])|dixon\w*(?: \w+)* (?:f|fat)$"),
}
_PARTS = {
    Part.IN_PHASE: _words(r"in ?phase|dixon\w*(?: \w+)* (?:in|ip)$"),
    Part.OPPOSED_PHASE: _words(r"(?:out|opp|opposed) ?(?:of )?phase|dixon\w*(?: \w+)* (?:opp|op)$"),
    Part.REAL: _words(r"real"),
}
_FLAIR = _words(r"flair|fla|t2 (?:f|fl(?! ?[23]d))|dark ?fluid|da ?fl|tirm|spcir")
_T1 = _words(r"t1(?!\d)|(?:mp ?2? ?)?rage|f?spgr|bravo")
_T2 = _words(r"t2(?!\d)")
# Beside "T1" these are a fast low-angle shot or a turbo field echo; alone they name the sequence.
_BARE_FLAIR = _words(r"fl(?! ?[23]d)")
_BARE_T1 = _words(r"vibe|lava|thrive|tfe|tfl|mpr ns")
_GRADIENT_ECHO = _words(r"gre|ffe|fl[23]d|fgre|gr|flash|gradient|fe|epi")
_PROTON_DENSITY = _words(r"pdw?|proton")
_ELSEWHERE = _words(
    r"[ctl]?spine|cervical|thoracic|lumbar|[hbl]ws|neck|orbit\w*|iacs?|iams?|pituitary|sella|hypophys\w*"
)

_AGENT = (
    r"c|ce|cm|km|ks|mdc|gd|gad|gado\w*|gadavist|dotarem|clariscan|magnevist|(?:multi|pro)hance|omniscan"
    r"|con|contr|contrast[eo]?|kontrast\w*|inj\w*"
)
_WITHOUT = r"ohne|sans|sin|senza|sem|zonder|without|wo|no|non|vor|avant|before"
_BOTH = _words(r"w (?:and |or )?wo|wo (?:and )?w|wwo|with (?:and )?without|without (?:and )?with|pre (?:and )?post")
_PLAIN = _words(rf"pre|t1 n|nativ[eo]?|plain|unenhanced|non ?enhanced|(?:{_WITHOUT}) ?(?:{_AGENT})|wo")
_ENHANCED = _words(rf"{_AGENT}|post|pg|enhanced")

# Words that only seem to speak of the sequence: a treatment, a BIDS subject or session, the target of a registration.
_BESIDE_THE_POINT = _words(
    r"(?:pre|post) ?(?:op\w*|treatment|surgery|rt|sat|scan)|(?:pre|post)process\w*|c(?= spine)"
    r"|(?:wo|no) (?:fs|fat ?sat)"
    r"|(?:to|onto|reg|coreg|registered|space) (?:c )?(?:t[12]|flair)(?: (?:w|c|ce|gd|n))*|in t[12] (?:\w+ )?space"
)
_BIDS_LABEL = re.compile(r"(?<![a-z0-9])(sub|ses)-([a-z0-9]+)(?=[_/])")
# A word is taken apart only if it is made of these alone, as "AxT1post" is and "test1" is not.
_PIECE = re.compile(
    r"t[12]|flair|mp2?rage|f?spgr|bravo|[23]d|axial|sag|cor|tra|ax|post|pre|contrast|con|gado|gad|gd|km|ks|ce"
    r"|star|[tf]?se|[tf]fe|gre|fs|fc|ir|mpr|iso|pd|[cefnsw]"
)
_WORTH_SPLITTING = re.compile(r"t[12]|flair|rage|spgr|bravo|pre|post")
NNUNET_CHANNEL = re.compile(r"_000\d$")


@dataclass(frozen=True)
class NameReading:
    """What a name says, in our own words.

    `weighting` is never T1CE: `contrast` tells the two T1s apart, where the name says. `kind` is set for an image
    that is none of the four sequences. `is_elsewhere` marks the spine, the orbits and the like.
    """

    weighting: Sequence | None = None
    contrast: bool | None = None
    kind: Kind | None = None
    part: Part | None = None
    is_elsewhere: bool = False

    @property
    def sequence(self) -> Sequence | None:
        return Sequence.T1CE if self.weighting is Sequence.T1 and self.contrast else self.weighting


def read_name(name: str) -> NameReading:
    """Read one name, in any letter case and with any separators."""
    return _read_words(_words_of(name))


def read_names(names: Iterable[str]) -> list[NameReading]:
    """Read the names of one study. Words that they all begin with are the patient's, and say nothing."""
    all_words = [_words_of(name) for name in names]
    telling = [words for words in all_words if _weighting(" ".join(words))]
    same_columns = takewhile(lambda column: len(set(column)) == 1, zip(*telling, strict=False))
    shared = [column[0] for column in same_columns] if len(telling) > 1 else []
    # "t1_pre" and "t1_post" share a word that is no patient's.
    while shared and sum(bool(_weighting(" ".join(words[len(shared) :]))) for words in telling) < 2:
        shared.pop()
    return [_read_words(words[len(shared) :] if words[: len(shared)] == shared else words) for words in all_words]


def sequences_of_names(names: Iterable[str]) -> list[Sequence | None]:
    """The sequence of each name of one study."""
    return [reading.sequence for reading in read_names(names)]


def bids_visit(name: str) -> tuple[str, ...]:
    """The subject and session that a BIDS name belongs to, or nothing for another name."""
    labels = dict(_BIDS_LABEL.findall(name.lower()))
    return tuple(labels.values())


def _words_of(name: str) -> list[str]:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name).lower())
    text = _BIDS_LABEL.sub(" ", text)
    text = re.sub(r"t2w? ?\*", "t2 star ", text).replace("w/o", "wo")
    # "C-" and "-C" mean without contrast, where the hyphen joins no two words.
    text = re.sub(r"(?<![a-z+])(?:c|km|gd)-(?![a-z0-9])|(?<![a-z0-9])-(?:c|km|gd)(?![a-z])", " plain ", text)
    words = []
    for word in re.findall(r"[a-z0-9]+", text):
        words += _pieces(word)
    return words


def _pieces(word: str) -> list[str]:
    """A run-together word's parts, which may be followed by a number."""
    stem = word if re.search(r"t[12]\d*$", word) else word.rstrip("0123456789")
    pieces = _PIECE.findall(stem)
    is_glued = "".join(pieces) == stem and _WORTH_SPLITTING.search(stem)
    return pieces if is_glued else [word]


def _read_words(words: list[str]) -> NameReading:
    text = " ".join(_BESIDE_THE_POINT.sub(" ", " ".join(words)).split())
    weighting = _weighting(text)
    if kind := _kind(text, weighting):
        return NameReading(kind=kind)
    part = next((part for part, pattern in _PARTS.items() if pattern.search(text)), None)
    return NameReading(weighting, _contrast(text), part=part, is_elsewhere=bool(_ELSEWHERE.search(text)))


def _weighting(text: str) -> Sequence | None:
    # Of "t1" and "t2" the later counts, since an earlier one is more likely a time point.
    mentions = [(match.end(), Sequence.T1) for match in _T1.finditer(text)]
    mentions += [(match.end(), Sequence.T2) for match in _T2.finditer(text)]
    weighting = max(mentions)[1] if mentions else None
    if _FLAIR.search(text):
        # A "T1 FLAIR" is a T1.
        return Sequence.T1 if weighting is Sequence.T1 else Sequence.FLAIR
    if weighting:
        return weighting
    if _BARE_T1.search(text):
        return Sequence.T1
    return Sequence.FLAIR if _BARE_FLAIR.search(text) else None


def _kind(text: str, weighting: Sequence | None) -> Kind | None:
    if kind := next((kind for kind, pattern in _KINDS.items() if pattern.search(text)), None):
        return kind
    if weighting is Sequence.T2 and _GRADIENT_ECHO.search(text):
        return Kind.SUSCEPTIBILITY
    # A "PD + T2" series holds a T2, which its echo time finds.
    if not weighting and _PROTON_DENSITY.search(text):
        return Kind.PROTON_DENSITY
    return None


def _contrast(text: str) -> bool | None:
    if _BOTH.search(text):
        return None
    if _PLAIN.search(text):
        return False
    return True if _ENHANCED.search(text) else None
