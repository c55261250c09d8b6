"""Whose a DICOM series is and where it lies: the attributes that an export takes over, in valid form."""

import re
from collections.abc import Callable

from pydicom.config import IGNORE
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset
from pydicom.valuerep import DA, TM

# Anonymisers often delete these, though DICOM wants them present, if only empty.
_ALWAYS = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "PositionReferenceIndicator"),
    *("StudyID", "StudyDate", "StudyTime", "AccessionNumber", "ReferringPhysicianName"),
)
_IF_PRESENT = ("StudyInstanceUID", "FrameOfReferenceUID", "IssuerOfPatientID", "StudyDescription", "PatientPosition")


def identity_of(header: Dataset) -> Dataset:
    """Names, IDs and UIDs stay exactly as they are, since a PACS matches by them.

    A date, time or sex in a form that DICOM does not allow is put right, or else left empty.
    """
    identity = Dataset()
    for keyword in (*_ALWAYS, *_IF_PRESENT):
        value = _repaired(keyword, header.get(keyword) or "")
        if value or keyword in _ALWAYS:
            identity.add(DataElement(keyword, dictionary_VR(keyword), value, validation_mode=IGNORE))
    return identity


def _repaired(keyword: str, value: object) -> object:
    text = str(value).strip()
    if keyword == "PatientSex":
        return {"M": "M", "MALE": "M", "F": "F", "FEMALE": "F", "O": "O"}.get(text.upper(), "")
    if dictionary_VR(keyword) == "PN":
        # As text, to be encoded anew in the export's character set.
        return text
    if dictionary_VR(keyword) == "DA":
        year_first = re.fullmatch(r"(\d{4})[-./]?(\d\d)[-./]?(\d\d)", text)
        return _if_valid(DA, "".join(year_first.groups())) if year_first else ""
    if dictionary_VR(keyword) == "TM":
        return _if_valid(TM, text.replace(":", ""))
    return value


def _if_valid(parse: Callable[[str], object], text: str) -> str:
    try:
        parse(text)
    except ValueError:
        return ""
    return text
