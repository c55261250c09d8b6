"""What a model takes from the mask and the images, computed as in the table that it was fitted on."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.radiomics.features import labels_on_images, region_mask, study_features, voxels_of
from bratskit.radiomics.region import FEATURE_NAMES, Binning, RegionFeatures
from bratskit.radiomics.settings import FeatureSettings
from bratskit.study.sequences import Sequence
from bratskit.survival.shapes import shape_inputs

# The public BraTS 2017 table has these three pairs. Its images were scaled over their whole box, background included.
BRATS_TABLE_PAIRS = ((Sequence.FLAIR, "ed"), (Sequence.T1CE, "ncr"), (Sequence.T1CE, "et"))
_BRATS_BOX_VOXELS = 240 * 240 * 155
_BRATS_TABLE_BINNING = Binning(0.1)
# pyradiomics 1.2, which made that table, lacked these or defined them otherwise.
_CHANGED_SINCE = ("Diameter", "MeshVolume", "Sphericity", "SurfaceVolumeRatio", "MCC")
BRATS_TABLE_FEATURES = [name for name in FEATURE_NAMES if not any(part in name for part in _CHANGED_SINCE)]

Images = Mapping[Sequence, sitk.Image]
# A function spares the cost of aligning the images where a model does not look at them.
ImageSource = Images | Callable[[], Images] | None


class ImageInputs(StrEnum):
    """What a model takes beyond the mask's volumes."""

    NONE = "none"
    SHAPES = "shapes"
    BRATS_TABLE = "brats2017-table"
    FEATURES = "features"


def volume_inputs(volumes_ml: Mapping[str, float | None]) -> dict[str, float]:
    """log(1 + mL) of the whole tumor and its parts."""
    inputs = {}
    for key in ("whole", "enhancing", "necrosis", "edema"):
        volume = volumes_ml[key]
        inputs[f"{key}_volume"] = np.nan if volume is None else float(np.log1p(volume))
    return inputs


def image_inputs(
    kind: ImageInputs, feature_settings: Mapping[str, Any], mask: sitk.Image, source: ImageSource
) -> dict[str, float]:
    """The inputs of this kind for one study."""
    if kind is ImageInputs.NONE:
        return {}
    if kind is ImageInputs.SHAPES:
        return shape_inputs(mask)
    images = source() if callable(source) else source
    if not images:
        raise BratsError("This survival model uses texture, and needs the study's images.")
    if kind is ImageInputs.BRATS_TABLE:
        return brats_table_inputs(images, mask)
    return _own_features(images, mask, dict(feature_settings))


def _own_features(images: Images, mask: sitk.Image, settings: dict[str, Any]) -> dict[str, float]:
    """A model holds the text of its pyradiomics parameter file, if it had one."""
    with TemporaryDirectory() as folder:
        if text := settings.get("params"):
            settings["params"] = Path(folder, "params.yaml")
            settings["params"].write_text(text, "utf-8")
        return study_features(images, mask, FeatureSettings(**settings))


def brats_table_inputs(images: Images, mask: sitk.Image) -> dict[str, float]:
    """The features of the public BraTS 2017 table, with its scaling and binning."""
    labels, grid = labels_on_images(mask, images)
    inputs: dict[str, float] = {}
    for sequence, region in BRATS_TABLE_PAIRS:
        voxels = voxels_of(images, sequence).astype(np.float64)
        mean = voxels.sum() / _BRATS_BOX_VOXELS
        variance = (np.vdot(voxels, voxels) - _BRATS_BOX_VOXELS * mean**2) / (_BRATS_BOX_VOXELS - 1)
        scaled = (voxels - mean) / np.sqrt(variance)
        features = RegionFeatures(region_mask(labels, region), grid.spacing[::-1]).of(scaled, _BRATS_TABLE_BINNING)
        inputs |= {f"{sequence}_{region}_{name}": features[name] for name in BRATS_TABLE_FEATURES}
    return inputs
