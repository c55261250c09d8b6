from pathlib import Path

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.planning import margin_around
from bratskit.base.errors import BratsError
from bratskit.base.files import check_new_file, staged_file
from bratskit.formats.surfaces import surface_of, write_stl
from bratskit.segmentation.labels import Region
from bratskit.segmentation.stored import BRAIN_MASK, StoredResult
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.study.nifti import write_nifti_gz


def save_margin(result: StoredResult, region: Region, margin_mm: float, output: Path, overwrite: bool = False) -> float:
    """Write the margin as a mask on the result's grid, or as a surface, and return its volume in mL."""
    if not output.name.endswith((".nii.gz", ".stl")):
        raise BratsError("A margin is written to a .nii.gz or an .stl file.")
    check_new_file(output, overwrite)
    margin = margin_around(result.labels, region, margin_mm, result.aligned.get(BRAIN_MASK, result.anatomy))
    with staged_file(output) as path:
        if path.suffix == ".stl":
            write_stl(surface_of(margin), path)
        else:
            write_nifti_gz(labels_on(margin, Grid.of(result.labels)), path)
    return round(float(np.count_nonzero(sitk.GetArrayViewFromImage(margin)) * Grid.of(margin).voxel_ml), 1)
