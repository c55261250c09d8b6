"""An exam's trajectory, biopsy and margin."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk

from bratskit.analysis import planning
from bratskit.analysis.plan import UNPLACED, Structure
from bratskit.anatomy.biopsy import Biopsy, suggest_biopsy
from bratskit.anatomy.brain_map import BrainMap
from bratskit.anatomy.distances import MaskObstacle, Obstacle
from bratskit.anatomy.trajectory import Assessment, assess_trajectory, check_path
from bratskit.base.errors import BratsError
from bratskit.base.files import check_new_file, staged_file
from bratskit.exam.locating import brain_map_of
from bratskit.segmentation.naming import REGION_NAMES
from bratskit.spatial.geometry import Grid, labels_on

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam


def assess_plan(exam: "Exam", brain_map: BrainMap | None = None) -> Assessment:
    """What the planned trajectory meets."""
    plan = exam.work.plan
    if not plan:
        raise BratsError("No trajectory has been planned. Give its entry and its target first.")
    avoid = _obstacles(exam, plan.avoid, plan.avoided_segments)
    entry = np.array(plan.entry)
    target = np.array(plan.target)
    check_path(exam.labels, entry, target, plan.radius_mm)
    brain_map = brain_map or brain_map_of(exam)
    return assess_trajectory(brain_map, exam.labels, entry, target, radius_mm=plan.radius_mm, avoid=avoid)


def biopsy_of(exam: "Exam", brain_map: BrainMap | None = None) -> Biopsy:
    """The instrument and the structures to avoid are those of the exam's plan, wherever its ends lie."""
    like = exam.work.plan or UNPLACED
    avoid = _obstacles(exam, like.avoid, like.avoided_segments)
    brain_map = brain_map or brain_map_of(exam)
    return suggest_biopsy(brain_map, exam.labels, radius_mm=like.radius_mm, avoid=avoid)


def plan_lines(exam: "Exam") -> list[str]:
    """The trajectory and the margin in words, or why either cannot be worked out. Empty if nothing is planned."""
    lines = []
    notes = []
    if exam.work.plan:
        try:
            assessment = assess_plan(exam)
            lines += assessment.describe()
            notes.append(assessment.note)
        except BratsError as error:
            lines.append(f"The trajectory could not be assessed. {error}")
    if margin := exam.work.margin:
        region = REGION_NAMES[margin.region].lower()
        try:
            lines.append(
                f"The {region} with a margin of {margin.width_mm:g} mm holds {volume_ml(margin_mask(exam))} mL."
            )
        except BratsError as error:
            lines.append(str(error))
    return [*lines, *notes]


def _obstacles(exam: "Exam", structures: Iterable[Structure], segment_ids: Collection[str]) -> dict[str, Obstacle]:
    own = [
        Structure(extra.header.name, extra.mask) for extra in exam.work.extra_segments if extra.header.id in segment_ids
    ]
    obstacles: dict[str, Obstacle] = {}
    for number, structure in enumerate([*structures, *own], 1):
        name = f"{structure.name} ({number})" if structure.name in obstacles else structure.name
        if structure.mesh:
            obstacles[name] = structure.mesh.distances_mm
        elif structure.mask is not None and sitk.GetArrayViewFromImage(structure.mask).any():
            obstacles[name] = MaskObstacle(structure.mask)
        else:
            raise BratsError(f"'{structure.name}' is marked as one to avoid, but is empty.")
    return obstacles


def margin_mask(exam: "Exam") -> sitk.Image:
    """The planned margin with its region, on a grid of about 1 mm or finer."""
    margin = exam.work.margin
    if not margin:
        raise BratsError("No margin has been planned. Give its width first.")
    brain = exam.anatomy if exam.brain is None else exam.brain
    return planning.margin_around(exam.labels, margin.region, margin.width_mm, brain)


def volume_ml(mask: sitk.Image) -> float:
    """Of a mask, to 0.1 mL."""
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
