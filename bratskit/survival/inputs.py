"""The inputs of the survival models, computed as the tables that they were fitted on did."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np
import SimpleITK as sitk

from bratskit.base.choices import Resection
from bratskit.radiomics.features import labels_on_images, region_mask, voxels_of
from bratskit.radiomics.region import FEATURE_NAMES, Binning, RegionFeatures
from bratskit.study.sequences import Sequence

AGE = "age"
RESECTION_PREFIX = "resection_"
# The public BraTS 2017 table has these three pairs. Its images were scaled over their whole box, background included.
BRATS_TABLE_PAIRS = ((Sequence.FLAIR, "ed"), (Sequence.T1CE, "ncr"), (Sequence.T1CE, "et"))
_BRATS_BOX_VOXELS = 240 * 240 * 155
_BRATS_TABLE_BINNING = Binning(0.1)
# pyradiomics 1.2, which made that table, lacked these or defined them otherwise.
_CHANGED_SINCE = ("Diameter", "MeshVolume", "Sphericity", "SurfaceVolumeRatio", "MCC")
BRATS_TABLE_FEATURES = [name for name in FEATURE_NAMES if not any(part in name for part in _CHANGED_SINCE)]


class ImageInputs(StrEnum):
    """What a model takes from the images, beyond the mask's volumes."""

    NONE = "none"
    BRATS_TABLE = "brats2017-table"
    FEATURES = "features"


def clinical_inputs(age: float, resection: Resection) -> dict[str, float]:
    known = [kind for kind in Resection if kind is not Resection.UNKNOWN]
    return {AGE: age} | {f"{RESECTION_PREFIX}{kind}": float(kind is resection) for kind in known}


def volume_inputs(volumes_ml: Mapping[str, float | None]) -> dict[str, float]:
    """log(1 + mL). `parts_unknown` marks the one cohort whose table has only the whole tumor."""
    logs = {
        f"{key}_volume": np.nan if (ml := volumes_ml.get(key)) is None else float(np.log1p(ml))
        for key in ("whole", "enhancing", "necrosis", "edema")
    }
    return logs | {"parts_unknown": float(volumes_ml.get("enhancing") is None)}


def brats_table_inputs(images: Mapping[Sequence, sitk.Image], mask: sitk.Image) -> dict[str, float]:
    labels, grid = labels_on_images(mask, images)
    inputs: dict[str, float] = {}
    for sequence, region in BRATS_TABLE_PAIRS:
        voxels = voxels_of(images, sequence).astype(np.float64)
        mean = voxels.sum() / _BRATS_BOX_VOXELS
        deviation = np.sqrt((np.vdot(voxels, voxels) - _BRATS_BOX_VOXELS * mean**2) / (_BRATS_BOX_VOXELS - 1))
        features = RegionFeatures(region_mask(labels, region), grid.spacing[::-1]).of(
            (voxels - mean) / deviation, _BRATS_TABLE_BINNING
        )
        inputs |= {f"{sequence}_{region}_{name}": features[name] for name in BRATS_TABLE_FEATURES}
    return inputs
