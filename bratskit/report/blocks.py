"""The few kinds of thing that a report is made of. The HTML and the PDF each have a style for every kind."""

from dataclasses import dataclass, field
from enum import StrEnum


class Tone(StrEnum):
    """How much a text stands out."""

    PLAIN = "plain"
    STRONG = "strong"
    NOTE = "note"
    WARNING = "warning"


@dataclass(frozen=True)
class Text:
    """Paragraphs of plain text. Nothing in them is read as markup."""

    paragraphs: tuple[str, ...]
    tone: Tone = Tone.PLAIN
    kind: str = field(default="text", init=False)


@dataclass(frozen=True)
class Facts:
    """Pairs of a name and its value, one below the other."""

    rows: tuple[tuple[str, str], ...]
    kind: str = field(default="facts", init=False)


@dataclass(frozen=True)
class Table:
    """Each row has a cell for each heading. Up to about eight short columns fit a page."""

    headings: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    kind: str = field(default="table", init=False)


@dataclass(frozen=True)
class Chart:
    """An SVG drawing with a viewBox. It is shown as an image, so no script in it runs."""

    svg: str
    description: str
    width_mm: float = 130
    kind: str = field(default="chart", init=False)


@dataclass(frozen=True)
class Picture:
    """The description is for those who cannot see it."""

    jpeg: bytes
    description: str


@dataclass(frozen=True)
class Swatch:
    """A legend's entry. The colour is as in "#ffe11e"."""

    name: str
    colour: str

    @classmethod
    def of(cls, name: str, rgb: tuple[int, int, int]) -> "Swatch":
        """From a colour as pictures take it."""
        return cls(name, f"#{bytes(rgb).hex()}")


@dataclass(frozen=True)
class Pictures:
    """A grid that is filled row by row, and is never parted from its legend and caption."""

    pictures: tuple[Picture, ...]
    columns: int
    caption: str = ""
    legend: tuple[Swatch, ...] = ()
    kind: str = field(default="pictures", init=False)


Block = Text | Facts | Table | Chart | Pictures


@dataclass(frozen=True)
class Section:
    """Blocks under a heading, which may be empty."""

    heading: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Document:
    """`front` is page one. `running_head` and `footer` stand on every sheet of the PDF."""

    title: str
    running_head: str
    footer: str
    front: tuple[Section, ...]
    details: tuple[Section, ...]
