"""An exam's trajectory and margin."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import SimpleITK as sitk

from bratskit.analysis import planning
from bratskit.analysis.plan import Plan, Structure
from bratskit.base.errors import BratsError
from bratskit.base.files import check_new_file, staged_file
from bratskit.spatial.geometry import Grid, labels_on

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam


def assess_plan(exam: "Exam") -> dict[str, Any]:
    plan = exam.work.plan
    if not plan:
        raise BratsError("No trajectory has been planned. Give its entry and its target first.")
    obstacles: dict[str, planning.Obstacle] = {}
    for number, structure in enumerate(_avoided(exam, plan), 1):
        name = f"{structure.name} ({number})" if structure.name in obstacles else structure.name
        if not structure.mesh and structure.mask is None:
            raise BratsError(f"'{structure.name}' is marked as one to avoid, but is empty.")
        obstacles[name] = structure.mesh.distances_mm if structure.mesh else planning.mask_obstacle(structure.mask)
    return planning.trajectory(exam.labels, np.array(plan.entry), np.array(plan.target), plan.radius_mm, obstacles)


def _avoided(exam: "Exam", plan: Plan) -> list[Structure]:
    own = [segment for segment in exam.work.extra_segments if segment.header.id in plan.avoided_segments]
    return [*plan.avoid, *(Structure(segment.header.name, segment.mask) for segment in own)]


def margin_mask(exam: "Exam") -> sitk.Image:
    margin = exam.work.margin
    if not margin:
        raise BratsError("No margin has been planned. Give its width first.")
    brain = exam.anatomy if exam.brain is None else exam.brain
    return planning.margin_around(exam.labels, margin.region, margin.width_mm, brain)


def volume_ml(mask: sitk.Image) -> float:
    return round(float(np.count_nonzero(sitk.GetArrayViewFromImage(mask)) * Grid.of(mask).voxel_ml), 1)


def save_margin(exam: "Exam", output: Path, overwrite: bool = False) -> float:
    """Write the margin as a mask on the exam's grid, or as a surface, and return its volume in mL."""
    from bratskit.formats.surfaces import surface_of, write_stl
    from bratskit.study.nifti import write_nifti_gz

    if not output.name.endswith((".nii.gz", ".stl")):
        raise BratsError("A margin is written to a .nii.gz or an .stl file.")
    check_new_file(output, overwrite)
    margin = margin_mask(exam)
    with staged_file(output) as path:
        if path.suffix == ".stl":
            write_stl(surface_of(margin), path)
        else:
            write_nifti_gz(labels_on(margin, Grid.of(exam.labels)), path)
    return volume_ml(margin)
