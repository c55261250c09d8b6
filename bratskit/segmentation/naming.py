"""What to call the parts of one tumor.

Label 1 is BraTS's "necrosis and non-enhancing core". To a clinician necrosis means grade 4, so the label has that
name only where enhancement surrounds it.
"""

from typing import NamedTuple

import numpy as np
import SimpleITK as sitk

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
    box = boxes.bounding_box(voxels)
    if not box:
        return 0.0
    enhancing = voxels[box] == Label.ENHANCING.value
    core = voxels[box] == Label.NECROSIS.value
    if not core.any():
        return float(enhancing.any())
    enclosing_axes = np.zeros(np.count_nonzero(core), int)
    for axis in range(3):
        before = np.logical_or.accumulate(enhancing, axis)
        after = np.flip(np.logical_or.accumulate(np.flip(enhancing, axis), axis), axis)
        enclosing_axes += before[core] & after[core]
    return float(np.mean(enclosing_axes >= 2))
