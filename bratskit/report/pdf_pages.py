"""A report as a PDF, set by Typst."""

import hashlib
import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from bratskit.base.errors import BratsError
from bratskit.base.records import to_plain
from bratskit.report.blocks import Document

_STYLE = Path(__file__).with_name("report.typ")
# A keyword in the metadata, which PDF/A leaves uncompressed.
_MARK = "written-by-bratskit"


def pdf_of(document: Document) -> bytes:
    """PDF/A-2b. The text reaches Typst as data and in memory, so none of it is read as markup or left on the disk."""
    with TemporaryDirectory() as folder:
        content = json.dumps(to_plain(document), default=partial(_saved_picture, Path(folder)))
        inputs = {"report": content, "mark": _MARK}
        # Typst's annotations want the source and the root to be of one type, though a root is never bytes.
        style: Any = _STYLE.read_bytes()
        try:
            return typst.compile(style, root=folder, sys_inputs=inputs, pdf_standards="a-2b")
        except typst.TypstError as error:
            # PDF/A refuses a character that no font on this computer has, where a plain PDF would show an empty box.
            raise BratsError(f"No PDF can be made: {error.message}. The HTML report does not depend on it.") from error


def is_own_pdf(path: Path) -> bool:
    """Whether `pdf_of` made this file, and not the user, as by printing the HTML."""
    return _MARK.encode() in path.read_bytes()


def _saved_picture(folder: Path, jpeg: bytes) -> str:
    name = f"{hashlib.sha256(jpeg).hexdigest()}.jpg"
    (folder / name).write_bytes(jpeg)
    return name
