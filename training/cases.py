"""Finding labelled cases in BraTS and Decathlon downloads, and in result folders corrected in Slicer."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import SimpleITK as sitk

from bratskit.base.conventions import LabelConvention
from bratskit.base.errors import BratsError
from bratskit.base.files import read_json
from bratskit.formats.masks import read_brats_mask, read_mask_file
from bratskit.storage.layout import ALIGNED, MASK, NIFTI_COPY, is_result_folder
from bratskit.storage.result_folder import load_mask, load_result
from bratskit.study.image_files import image_stem, is_image_file
from bratskit.study.loading import load_study
from bratskit.study.study import Study

_MASK_STEM = re.compile(r"(?:^|[^a-z])(?:seg|segm|segmentation)$", re.IGNORECASE)
# One patient has several names across the years, and from 2023 on may have several scans.
_PATIENT_NAMES = (
    (re.compile(r"brats(?:2021_|-gli-)(\d{5})(?:-\d{3})?"), r"gli-\1"),
    (re.compile(r"(brats-[a-z]+-\d{5})-\d{3}"), r"\1"),
    (re.compile(r"brats1[789]_(tcia|cbica|2013|tmc)\d*_([a-z0-9]+)_\d+"), r"\1-\2"),
)


def patient_of(case_name: str) -> str:
    """The same text for all of one patient's names and scans in BraTS. Any other case is a patient of its own."""
    name = case_name.lower()
    return next((match.expand(form) for pattern, form in _PATIENT_NAMES if (match := pattern.fullmatch(name))), name)


@dataclass(frozen=True)
class Case:
    """A study with its mask. `mask` is a file, or the result folder that holds it."""

    name: str
    images: Path
    mask: Path
    grade: str = ""
    is_decathlon: bool = False

    @property
    def patient(self) -> str:
        return patient_of(self.name)

    @property
    def is_result(self) -> bool:
        return self.mask.is_dir()

    def is_checked(self) -> bool:
        """Whether a person stands behind the mask. A network's own result counts once it is reviewed or corrected."""
        if not self.is_result:
            return True
        exam = load_result(self.mask, with_aligned=False)
        return exam.run.model is None or exam.reviewed or exam.changed_ml > 0

    def study(self) -> Study:
        if self.is_result and not self.images.is_dir():
            raise BratsError(f"{self.mask} has no aligned images. Segment the study again, and keep them.")
        return load_study(self.images)

    def truth(self) -> sitk.Image:
        if self.is_decathlon:
            return read_mask_file(self.mask, LabelConvention.DECATHLON)
        return load_mask(self.mask) if self.is_result else read_brats_mask(self.mask)

    def files(self) -> list[Path]:
        """Those that the images and the mask are read from."""
        masks = [self.mask / MASK, self.mask / NIFTI_COPY] if self.is_result else [self.mask]
        candidates = (*masks, self.images, *self.images.glob("*"))
        return sorted(path for path in candidates if is_image_file(path) and path.is_file())


def find_cases(root: Path) -> list[Case]:
    """Every labelled case in the folder or below it, in the order of their names."""
    if not root.is_dir():
        raise BratsError(f"{root} is not a folder.")
    cases = sorted(_cases_below(root, _grades(root)), key=lambda case: case.name)
    if not cases:
        raise BratsError(
            f"No labelled case was found in {root}: a case is a folder with its sequences and a 'seg' file."
        )
    if doubled := [name for name, count in Counter(case.name for case in cases).items() if count > 1]:
        raise BratsError(f"Several cases in {root} are named {doubled[0]}. Give each its own folder name.")
    return cases


def _cases_below(folder: Path, grades: dict[str, str]) -> list[Case]:
    if (folder / "imagesTr").is_dir():
        return _decathlon_cases(folder)
    entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    name = folder.resolve().name
    if is_result_folder(folder):
        return [Case(name, folder / ALIGNED, folder)]
    masks = [path for path in entries if is_image_file(path) and _MASK_STEM.search(image_stem(path))]
    if len(masks) > 1:
        raise BratsError(f"{folder} holds {len(masks)} masks. Keep one case in each folder.")
    if masks:
        grade = folder.parent.name if folder.parent.name in ("HGG", "LGG") else grades.get(name, "")
        return [Case(name, folder, masks[0], grade)]
    return [case for path in entries if path.is_dir() for case in _cases_below(path, grades)]


def _decathlon_cases(folder: Path) -> list[Case]:
    labels = read_json(folder / "dataset.json").get("labels", {})
    if [str(labels.get(key, "")).lower()[:5] for key in "123"] != ["edema", "non-e", "enhan"]:
        raise BratsError(f"{folder / 'dataset.json'} does not list the labels of the Decathlon's brain tumor task.")
    images = [path for path in (folder / "imagesTr").iterdir() if is_image_file(path) and not path.name.startswith(".")]
    return [Case(image_stem(path), path, folder / "labelsTr" / path.name, is_decathlon=True) for path in images]


def _grades(root: Path) -> dict[str, str]:
    """BraTS 2019 and 2020 list each case's grade beside its names."""
    grades: dict[str, str] = {}
    for path in root.glob("*name_mapping.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            grades |= {name: row.get("Grade", "") for row in csv.DictReader(file) for name in row.values()}
    return grades
