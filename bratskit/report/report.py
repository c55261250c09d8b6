"""All that a report says, before it is laid out."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import SimpleITK as sitk

from bratskit.analysis.measurements import Measurements
from bratskit.analysis.plan import Plan
from bratskit.analysis.quality import Quality
from bratskit.anatomy.location import TumorLocation
from bratskit.base.errors import BratsError
from bratskit.base.files import staged_file
from bratskit.formats.structures import ExportStructure
from bratskit.report.blocks import Document
from bratskit.report.course import Course
from bratskit.report.reading import Reading
from bratskit.segmentation.run import Run
from bratskit.study.dicom.link import DicomLink
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location
from bratskit.survival.estimate_record import Estimate

# Each form imports its own library, so that no command waits for one that it does not use.
if TYPE_CHECKING:
    from bratskit.report.key_images import KeyImage


@dataclass(frozen=True, eq=False)
class Report:
    """An exam's report, to `save` as HTML or PDF, or to `save_dicom` for a PACS. `Exam.report` makes one.

    Attributes:
        label: The user's own words for the title.
        identity: The patient's name, ID and birth date by their headings, if the user asked for them.
        quality: What to expect of the network's own outline. It is not known after surgery.
        is_basis_by_hand: Whether the reader chose which kind of lesion is measured.
        no_location: Why a tumor has no `location`.
        planning: The trajectory and the margin in words. `plan` and `margin` are those that can be drawn.
        no_estimate: Why a known age gave no `estimate`.
        course: The comparison with earlier exams, in the report of a timeline.
        reading: What holds of the reader's impression and signature.
        structures: Makes the segments that the DICOM report's volumes refer to.

    Example:
        >>> report = exam.signed("Dr A. Reader").report()
        >>> report.reading.signature.reader, report.impression[0].startswith("Left")
        ('Dr A. Reader', True)
    """

    label: str
    identity: dict[str, str]
    date: datetime.date | None
    labels: sitk.Image
    anatomy: sitk.Image
    sequences: dict[Sequence, sitk.Image]
    run: Run
    warnings: list[str]
    changed_ml: float
    reviewed: bool
    is_after_surgery: bool
    quality: Quality | None
    measurements: Measurements
    is_basis_by_hand: bool
    location: TumorLocation | None
    no_location: str
    planning: list[str]
    plan: Plan | None
    margin: sitk.Image | None
    estimate: Estimate | None
    no_estimate: str
    course: Course | None
    reading: Reading
    dicom_link: DicomLink | None
    structures: Callable[[], list[ExportStructure]]

    @property
    def findings(self) -> list[str]:
        """Location, size and change, in plain sentences."""
        from bratskit.report.findings import findings_of

        return findings_of(self)

    @property
    def drafted_impression(self) -> list[str]:
        """What the findings come to, for the reader to edit."""
        from bratskit.report.findings import draft_impression

        return draft_impression(self)

    @property
    def impression(self) -> list[str]:
        """The reader's paragraphs or, without any that still hold, the draft."""
        return self.reading.impression.splitlines() or self.drafted_impression

    def lesion_number(self, own_number: int) -> int:
        """The number that a lesion of `measurements` has in this report. A timeline keeps its own."""
        return self.course.lesion_numbers.get(own_number, own_number) if self.course else own_number

    @cached_property
    def key_images(self) -> list["KeyImage"]:
        """Each target's slice, then the other sequence and another plane as far as there is room."""
        from bratskit.report.key_images import key_images_of

        return key_images_of(self)

    @cached_property
    def document(self) -> Document:
        """The content in its order, from which both the HTML and the PDF are set."""
        from bratskit.report.front_page import document_of

        return document_of(self)

    def html(self) -> str:
        """One page that needs no other file."""
        from bratskit.report.html_page import html_of

        return html_of(self.document)

    def pdf(self) -> bytes:
        """A PDF/A on A4 sheets."""
        from bratskit.report.pdf_pages import pdf_of

        return pdf_of(self.document)

    def save(self, path: Location) -> None:
        """Write a PDF to a name that ends in .pdf, and HTML to any other. An earlier file is replaced."""
        path = Path(path)
        if path.is_dir():
            raise BratsError(f"{path} is a folder. Give a file's name.")
        content = self.pdf() if path.suffix.lower() == ".pdf" else self.html().encode()
        with staged_file(path) as staged:
            staged.write_bytes(content)

    def save_dicom(self, folder: Location, *, dicom: Location | None = None, overwrite: bool = False) -> str:
        """Write the measurement report, its segments, the key images and the PDF, and return what to tell the user.

        Args:
            folder: Where the files go.
            dicom: Where the study's DICOM files are, if they have moved.
            overwrite: Whether to replace an earlier DICOM report.
        """
        from bratskit.report.for_pacs import save_for_pacs

        return save_for_pacs(self, Path(folder), Path(dicom) if dicom else None, overwrite)
