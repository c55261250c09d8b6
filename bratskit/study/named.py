"""What the user has named as a sequence."""

from dataclasses import dataclass, field

from bratskit.study.files import StudyFile
from bratskit.study.sequences import Sequence


@dataclass(frozen=True)
class Named:
    """The user's own choices, sorted by what each one names: an image file, or a DICOM series by its id or files."""

    images: dict[Sequence, StudyFile] = field(default_factory=dict)
    series_ids: dict[Sequence, str] = field(default_factory=dict)
    series_files: dict[Sequence, list[StudyFile]] = field(default_factory=dict)
