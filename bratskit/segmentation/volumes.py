from collections.abc import Collection, Mapping

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import TUMOR_PARTS, Label, Region
from bratskit.spatial.geometry import Grid

VOLUME_NAMES = {label.key: label.display_name for label in TUMOR_PARTS} | {"core": "Tumor core", "whole": "Whole tumor"}


def volumes_ml(labels: sitk.Image, segments: Collection[Label] = ()) -> dict[str, float | None]:
    """Necrosis, edema, enhancing, core and whole. All but the whole are None where the tumor's parts are unknown."""
    return region_volumes(label_volumes(sitk.GetArrayViewFromImage(labels), Grid.of(labels), segments))


def label_volumes(voxels: np.ndarray, grid: Grid, segments: Collection[Label] = ()) -> dict[Label, float]:
    """In mL, for the labels that are present and for any other `segments`."""
    counts = np.bincount(voxels[voxels > 0], minlength=max(Label) + 1) * grid.voxel_ml
    return {label: float(counts[label]) for label in Label if counts[label] or label in segments}


def region_volumes(by_label: Mapping[Label, float]) -> dict[str, float | None]:
    members = {label.key: (label,) for label in TUMOR_PARTS} | {r.key: r.value for r in (Region.CORE, Region.WHOLE)}
    return {
        key: None
        if Label.UNSPECIFIED in by_label and Label.UNSPECIFIED not in labels
        else round(float(sum(by_label.get(label, 0) for label in labels)), 3)
        for key, labels in members.items()
    }
