"""The patient's identity in words. It is read from the DICOM files each time, since no result stores it."""

import datetime

from pydicom.dataset import Dataset
from pydicom.valuerep import PersonName

from bratskit.report.wording import date_words, plain_line


def identity_rows(identity: Dataset) -> dict[str, str]:
    """What the header says of the patient, by headings. `identity` is that of a `SourceSeries`."""
    born = identity.PatientBirthDate
    rows = {
        "Patient": _name_words(PersonName(identity.PatientName)),
        "Patient ID": str(identity.PatientID),
        "Born": date_words(datetime.date.fromisoformat(born)) if born else "",
        "Accession number": str(identity.AccessionNumber),
    }
    return {heading: plain_line(text) for heading, text in rows.items() if text.strip()}


def _name_words(name: PersonName) -> str:
    """The family name first. A Japanese or Korean name comes in up to three scripts, and all are shown."""
    forms = []
    for form in name.components:
        family, *others = form.split("^")
        given = " ".join(part for part in others if part)
        forms.append(", ".join(part for part in (family, given) if part))
    return " / ".join(form for form in forms if form)
