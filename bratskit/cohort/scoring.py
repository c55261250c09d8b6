"""Pairing many masks with their truths by name, and summing up their scores."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from pathlib import Path

import numpy as np

from bratskit.analysis.scores import Scores
from bratskit.base.errors import BratsError
from bratskit.cohort.members import expanded
from bratskit.segmentation.labels import Region
from bratskit.storage.layout import is_result_folder
from bratskit.storage.result_folder import result_folder_of
from bratskit.study.folders import study_name
from bratskit.study.image_files import image_stem, is_image_file
from bratskit.study.names import read_name

_MASK_ENDING = re.compile(r"(?:^|[-_. ])(?:seg|segm|segmentation|labels?|truth|gt|pred|prediction)$", re.IGNORECASE)

RegionScores = Mapping[Region, Scores | None]


def is_one_mask(location: Path) -> bool:
    """Whether it is a mask file or a result, and not a folder of them or a pattern."""
    return is_result_folder(location) if location.is_dir() else expanded([location]) == [location]


def case_name(location: Path) -> str:
    """Whose mask it is: the folder's name, or the file's without an ending such as `_seg`."""
    if location.is_dir() or result_folder_of(location):
        return study_name(result_folder_of(location) or location)
    return _MASK_ENDING.sub("", image_stem(location)) or study_name(location.parent)


def masks_by_case(locations: Iterable[Path]) -> dict[str, list[Path]]:
    """The masks that each case's name could mean.

    A location is a mask file, a result, a study's folder with its `seg` file, or a folder of any of these.
    """
    found = defaultdict(list)
    for location in expanded(locations):
        if not location.exists():
            raise BratsError(f"{location} does not exist.")
        for name, mask in _named_masks(location):
            found[name].append(mask)
    return dict(sorted(found.items()))


def the_mask(masks: Mapping[str, list[Path]], name: str, kind: str) -> Path:
    """A case's only mask. `kind` is what to call it if there is none, or several."""
    candidates = masks.get(name, [])
    if len(candidates) != 1:
        raise BratsError(f"It has {len(candidates)} {kind} of its name, where one is needed.")
    return candidates[0]


def mean_scores(cases: Iterable[RegionScores]) -> dict[Region, tuple[int, Scores]]:
    """For each region that any case shows, the number of those cases and their mean."""
    known = defaultdict(list)
    for case in cases:
        for region, scores in case.items():
            if scores:
                known[region].append(astuple(scores))
    return {
        region: (len(known[region]), Scores(*np.mean(known[region], axis=0).tolist()))
        for region in Region
        if region in known
    }


def _named_masks(location: Path) -> list[tuple[str, Path]]:
    if not location.is_dir() or is_result_folder(location):
        return _of_entry(location)
    entries = sorted(path for path in location.iterdir() if not path.name.startswith("."))
    return [pair for path in entries if not _is_sequence(path) for pair in _of_entry(path)]


def _is_sequence(path: Path) -> bool:
    is_unmarked_image = is_image_file(path) and not _MASK_ENDING.search(image_stem(path))
    return is_unmarked_image and read_name(image_stem(path)).sequence is not None


def _of_entry(path: Path) -> list[tuple[str, Path]]:
    if is_result_folder(path) or is_image_file(path):
        return [(case_name(path), path)]
    return [(case_name(path), mask) for mask in _marked_masks(path)] if path.is_dir() else []


def _marked_masks(folder: Path) -> list[Path]:
    shown = (path for path in folder.iterdir() if is_image_file(path) and not path.name.startswith("."))
    return sorted(path for path in shown if _MASK_ENDING.search(image_stem(path)))
