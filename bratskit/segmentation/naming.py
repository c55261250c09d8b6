"""What to call the parts of one tumor.

Label 1 is BraTS's "necrosis and non-enhancing core". To a clinician necrosis means grade 4, so the label has that
name only where enhancement surrounds it.
"""

from typing import NamedTuple

import numpy as np
import SimpleITK as sitk

from bratskit.base.memo import Memo
from bratskit.segmentation.labels import Code, Label, Region
from bratskit.segmentation.volumes import VOLUME_KEYS
from bratskit.spatial import boxes


class Naming(NamedTuple):
    name: str
    code: Code


_NEOPLASM = Code("SCT", "108369006", "Neoplasm")
NECROSIS = Naming(Label.NECROSIS.display_name, Label.NECROSIS.code)
NON_ENHANCING = Naming("Non-enhancing core", _NEOPLASM)
BOTH = Naming("Necrosis and non-enhancing core", _NEOPLASM)
REGION_NAMES = {Region.ENHANCING: "Enhancing tumor", Region.CORE: "Tumor core", Region.WHOLE: "Whole tumor"}
# Shares of label 1 that enhancement surrounds. Of 95 experts' masks 21 lie under the second and 60 above the first:
# a real rim has gaps, so not all of a necrotic centre counts.
_MOSTLY = 0.75
_HARDLY = 0.25
# Every table and panel asks for the names of the same mask.
_SHARES = Memo[float](4)


def namings(labels: sitk.Image) -> dict[Label, Naming]:
    """The name and code of each label in this mask."""
    usual = {label: Naming(label.display_name, label.code) for label in Label}
    share = surrounded_share(sitk.GetArrayViewFromImage(labels))
    if share <= _HARDLY:
        return usual | {Label.NECROSIS: NON_ENHANCING}
    if share < _MOSTLY:
        return usual | {Label.NECROSIS: BOTH}
    return usual


def volume_names(labels: sitk.Image) -> dict[str, str]:
    """The heading of each of a mask's volumes, by its key."""
    names = {label.key: naming.name for label, naming in namings(labels).items()}
    names |= {region.key: name for region, name in REGION_NAMES.items()}
    return {key: names[key] for key in VOLUME_KEYS}


def surrounded_share(voxels: np.ndarray) -> float:
    """The share of label 1 that has enhancement on both sides of it, along two of the three axes or more."""
    tumor = np.ascontiguousarray(boxes.cropped(voxels))
    return _SHARES.answer((tumor,), lambda: _surrounded_share(tumor))


def _surrounded_share(tumor: np.ndarray) -> float:
    core_count = np.count_nonzero(tumor == Label.NECROSIS.value)
    if not tumor.size:
        return 0.0
    # What enhancement surrounds lies within its box.
    box = boxes.bounding_box(tumor == Label.ENHANCING.value)
    if not box or not core_count:
        return float(bool(box))
    enhancing = tumor[box] == Label.ENHANCING.value
    core = tumor[box] == Label.NECROSIS.value
    enclosing_axes = sum(_between(enhancing, axis).view(np.uint8) for axis in range(3))
    return np.count_nonzero(core & (enclosing_axes >= 2)) / core_count


def _between(mask: np.ndarray, axis: int) -> np.ndarray:
    """The voxels that have some of the mask both before and after them along an axis."""
    before = np.moveaxis(mask, axis, 0).copy()
    after = before.copy()
    # Plane by plane is many times as fast as numpy's `accumulate`.
    for index in range(1, len(before)):
        before[index] |= before[index - 1]
        after[-index - 1] |= after[-index]
    return np.moveaxis(before & after, 0, axis)
