"""The files of a result folder, by their paths within it. Any other file there is the user's own."""

from pathlib import Path

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, ExportFormat, MaskFile
from bratskit.study.sequences import Sequence

MASK = MaskFile.SEG_NRRD.value
NIFTI_COPY = MaskFile.NIFTI.value
SUMMARY = "summary.json"
REVIEW = "review.json"
READER = "reader.json"

# What no edit changes, and no other program needs.
RECORD = "bratskit-record"
ORIGINAL = f"{RECORD}/original.seg.nrrd"
PROBABILITIES = f"{RECORD}/probabilities.nrrd"
ANATOMY = f"{RECORD}/anatomy.nii.gz"
DICOM_LINK = f"{RECORD}/dicom.json"
READER_ARRAYS = f"{RECORD}/reader.npz"
BRAIN_MAP = f"{RECORD}/brain-map.npz"

ALIGNED = "aligned"
ALIGNED_SEQUENCES = {sequence: f"{ALIGNED}/{sequence}.nii.gz" for sequence in Sequence}
BRAIN_MASK = f"{ALIGNED}/brain_mask.nii.gz"

REPORT = "report.html"
REPORT_PDF = "report.pdf"
MEASUREMENTS = "measurements.json"
SURVIVAL = "survival.json"
FEATURES = "features.csv"

SURFACES = DEFAULT_EXPORT_NAMES[ExportFormat.STL]
BURNT_IN = DEFAULT_EXPORT_NAMES[ExportFormat.BURNT_IN]
_EXPORTS = [name for name in DEFAULT_EXPORT_NAMES.values() if name not in (SURFACES, BURNT_IN)]
# Files that belong to one result and that the next may lack, so that they must not outlive it.
OPTIONAL = (
    *(REVIEW, READER, READER_ARRAYS, PROBABILITIES, DICOM_LINK, BRAIN_MAP, BRAIN_MASK, *ALIGNED_SEQUENCES.values()),
    *(REPORT, REPORT_PDF, MEASUREMENTS, SURVIVAL, FEATURES, "features.settings.json", *_EXPORTS),
)


def is_result_folder(folder: Path) -> bool:
    return (folder / SUMMARY).is_file() and ((folder / RECORD).is_dir() or (folder / MASK).is_file())
