"""The volumes of a tumor's parts and regions."""

from collections.abc import Collection

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import MEMBERS, TUMOR_PARTS, Label
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid

# In mL, by these keys. A volume that the sequences cannot show is None.
Volumes = dict[str, float | None]
VOLUME_KEYS = ("necrosis", "edema", "enhancing", "core", "whole")


def volumes_ml(labels: sitk.Image, segments: Collection[Label] = TUMOR_PARTS) -> Volumes:
    """The volumes of necrosis, edema, enhancing tumor, core and whole tumor, in mL.

    Args:
        labels: A mask of `Label` values.
        segments: The labels that the study's sequences can show. Without a T1ce only the whole tumor has a volume,
            and without a FLAIR or a T2 neither it nor the edema has; the others are then None.

    Example:
        >>> list(bratskit.volumes_ml(exam.labels))
        ['necrosis', 'edema', 'enhancing', 'core', 'whole']
    """
    return volumes_of(sitk.GetArrayViewFromImage(labels), Grid.of(labels), segments)


def volumes_of(voxels: np.ndarray, grid: Grid, segments: Collection[Label] = TUMOR_PARTS) -> Volumes:
    tumor = boxes.cropped(voxels)
    counts = np.zeros(max(Label) + 1, int)
    counts[list(Label)] = [np.count_nonzero(tumor == label.value) for label in Label]
    # A reader may have painted a label that the sequences gave no reason to expect.
    known = {label for label in Label if counts[label] or label in segments}
    volumes: Volumes = dict.fromkeys(VOLUME_KEYS)
    for key in VOLUME_KEYS:
        if _is_known(MEMBERS[key], known):
            volumes[key] = round(float(counts[list(MEMBERS[key])].sum() * grid.voxel_ml), 3)
    return volumes


def _is_known(members: Collection[Label], known: set[Label]) -> bool:
    if Label.UNSPECIFIED in known:
        return Label.UNSPECIFIED in members
    return known >= set(members) - {Label.UNSPECIFIED}


def cavity_ml(voxels: np.ndarray, grid: Grid) -> float:
    """The volume that is labelled as cavity, which is part of no region."""
    return round(float(np.count_nonzero(voxels == Label.CAVITY.value) * grid.voxel_ml), 3)
