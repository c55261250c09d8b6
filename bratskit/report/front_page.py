"""The report's content in its order, and page one: what a referrer reads."""

import SimpleITK as sitk

from bratskit.anatomy.brain_map import ATLAS_ERROR
from bratskit.anatomy.wording import listed
from bratskit.base.choices import DISCLAIMER
from bratskit.rendering.encoding import jpeg
from bratskit.report.blocks import Block, Document, Facts, Picture, Pictures, Section, Swatch, Text, Tone
from bratskit.report.details import detail_sections
from bratskit.report.report import Report
from bratskit.report.wording import EDEMA_WORDS, date_words, volume_words
from bratskit.segmentation.labels import Label, labels_in
from bratskit.segmentation.naming import namings

ATLAS_CAVEAT = f"Lobes, functional areas and tracts are from an atlas, not from this patient. {ATLAS_ERROR}"
_DOUBTFUL = "The automatic outline may well be wrong, and is not marked as reviewed. Check it before using a number."
_AFTER_SURGERY = "The automatic outline is made for scans before surgery. Review it before using a number."
_TITLE = "Brain MRI: tumor report"


def document_of(report: Report) -> Document:
    """Page one, and then the details."""
    day = date_words(report.date) if report.date else ""
    names = [report.label, report.identity.get("Patient", ""), report.identity.get("Patient ID", ""), day]
    return Document(
        title=_TITLE,
        running_head=" | ".join(name for name in names if name),
        footer=f"{DISCLAIMER} {signing_words(report)}",
        front=(_head(report), _findings(report), _impression(report), _key_images(report)),
        details=detail_sections(report),
    )


def signing_words(report: Report) -> str:
    """Who signed the report and when, or that nobody has."""
    signature = report.reading.signature
    return f"Signed by {signature.reader} on {date_words(signature.date)}." if signature else "Not signed."


def impression_status(report: Report) -> str:
    """The same, and that the impression is a draft unless a reader has written or signed it."""
    is_draft = not report.reading.signature and not report.reading.impression
    return signing_words(report) + (" The impression is an automatic draft." if is_draft else "")


def outline_words(report: Report) -> str:
    """Who made the outline that every number rests on, and whether anybody has checked it."""
    maker = "Automatic" if report.run.model else "Imported"
    edits = f"edited by hand ({volume_words(report.changed_ml)} changed)" if report.changed_ml else "unedited"
    return f"{maker}, {edits}, {'marked' if report.reviewed else 'not marked'} as reviewed"


def outline_warnings(report: Report) -> list[str]:
    """What to know before relying on the numbers. A review answers the network's own doubt, but no fault of a scan."""
    doubts = {
        _DOUBTFUL: report.quality and report.quality.is_doubtful,
        _AFTER_SURGERY: report.is_after_surgery and report.run.model,
    }
    return [*report.warnings, *(doubt for doubt, applies in doubts.items() if applies and not report.reviewed)]


def _head(report: Report) -> Section:
    day = date_words(report.date) if report.date else "Date not known"
    sequences = listed([sequence.display_name for sequence in report.run.sequences])
    rows = {"Case": report.label} if report.label else {}
    rows |= report.identity
    rows["Exam"] = f"{day}; {sequences}"
    rows["Compared with"] = (report.course and report.course.compared_with) or "No earlier exam"
    rows["Tumor outline"] = outline_words(report)
    if report.quality and report.quality.by_region:
        overlap = f"{report.quality.expected_dice:.2f} overlap with an expert's outline (Dice; 1 is perfect)"
        rows["Expected quality"] = f"{overlap}, before the edits" if report.changed_ml else overlap
    blocks: list[Block] = [Facts(tuple(rows.items()))]
    if warnings := (*outline_warnings(report), *report.reading.warnings):
        blocks.append(Text(warnings, Tone.WARNING))
    return Section("", tuple(blocks))


def _findings(report: Report) -> Section:
    blocks = [Text(tuple(report.findings))]
    if report.location:
        blocks.append(Text((ATLAS_CAVEAT,), Tone.NOTE))
    return Section("Findings", tuple(blocks))


def _impression(report: Report) -> Section:
    return Section("Impression", (Text(tuple(report.impression), Tone.STRONG), Text((impression_status(report),))))


def _key_images(report: Report) -> Section:
    images = report.key_images
    pictures = [Picture(jpeg(image.plain), image.caption) for image in images]
    pictures += [Picture(jpeg(image.marked), f"{image.caption}, outlined") for image in images]
    caption = "Each slice without and with its outline. R, L, A and P are the patient's right, left, front and back."
    if not report.sequences:
        caption += " These pictures are coarse, since the result was saved without its aligned images."
    return Section("Key images", (Pictures(tuple(pictures), len(images), caption, _legend(report)),))


def _legend(report: Report) -> tuple[Swatch, ...]:
    names = {label: naming.name for label, naming in namings(report.labels).items()} | {Label.EDEMA: EDEMA_WORDS}
    present = labels_in(sitk.GetArrayViewFromImage(report.labels))
    return tuple(Swatch.of(names[label], label.colour) for label in present)
