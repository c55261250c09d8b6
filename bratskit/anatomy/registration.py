"""Registration of the template to a patient's brain: affine, then deformable, with the tumor left out."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.anatomy.affine_fit import apply_affine, refine_affine, search_affine
from bratskit.anatomy.atlas_files import template
from bratskit.anatomy.similarity import Similarity
from bratskit.anatomy.spline_fit import Spline, fit_spline
from bratskit.spatial.geometry import Grid

VOXEL_MM = 2.0


class _Stage(NamedTuple):
    voxel_mm: float
    knot_mm: float
    stiffness: float
    iterations: int


# On 12 training cases, a stiffness of 1 cost 0.08 of the ventricles' Dice, and one of 0.1 began to fold the map.
_STAGES = (_Stage(4, 24, 0.2, 20), _Stage(4, 12, 0.15, 30), _Stage(2, 8, 0.25, 18))
_SEARCH_MM = 8.0
_WINDOW_VOXELS = {8.0: 4, 4.0: 3, 2.0: 4}
_OUTLINE_VOXELS = 2
_SURFACE_VOXELS = 3
_CHECK_WINDOW_VOXELS = 10
_USABLE_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class Registration:
    """Where each voxel of `grid` lies in the template, as points (z, y, x, 3) in LPS.

    `correlation` is the match below the brain's surface, where a likeness of the outline alone does not count. It is
    taken after the coarsest spline, since the finer ones can bend the template to match even noise.
    `folded_share` is the part of the brain in which the map doubles back on itself.
    """

    grid: Grid
    template_points: np.ndarray
    affine: np.ndarray
    correlation: float
    folded_share: float


def register_template(t1_like: sitk.Image, brain: sitk.Image, usable: sitk.Image) -> Registration:
    """Map a brain to the template. The same input gives the same answer.

    Args:
        t1_like: The brain at 2 mm, with fluid dark, white matter at about 1, and zero around it.
        brain: Its mask, on the same grid.
        usable: Zero in the tumor and outside the field of view, on the same grid.
    """
    levels = {voxel_mm: _similarity(t1_like, brain, usable, voxel_mm) for voxel_mm in _WINDOW_VOXELS}
    affine = search_affine(levels[_SEARCH_MM], brain, template() > 0)
    affine = refine_affine(levels[_STAGES[0].voxel_mm], affine, 12)

    splines: list[Spline] = []

    def mapped(level: Similarity) -> np.ndarray:
        points = apply_affine(affine, level.points)
        for spline in splines:
            points += level.at_counted(spline.on(level.grid))
        return points

    for stage in _STAGES:
        level = levels[stage.voxel_mm]
        splines.append(fit_spline(level, mapped(level), stage.knot_mm, stage.stiffness, stage.iterations))

    grid = Grid.of(t1_like)
    indices = np.indices(grid.shape, np.float32)[::-1].reshape(3, -1)
    points = apply_affine(affine @ grid.affine, indices).reshape(3, *grid.shape)
    for spline in splines:
        points += spline.on(grid)
    in_brain = sitk.GetArrayViewFromImage(brain) > 0
    is_usable = sitk.GetArrayViewFromImage(usable) > _USABLE_SHARE
    interior = ndimage.binary_erosion(in_brain, iterations=_SURFACE_VOXELS) & is_usable
    inner = Similarity(t1_like, interior, _template_at(VOXEL_MM), _CHECK_WINDOW_VOXELS)
    correlation, _ = inner(apply_affine(affine, inner.points) + inner.at_counted(splines[0].on(grid)))
    by_voxel = np.ascontiguousarray(np.moveaxis(points, 0, -1))
    return Registration(grid, by_voxel, affine, correlation, _folded_share(by_voxel, in_brain, grid))


def _folded_share(points: np.ndarray, in_brain: np.ndarray, grid: Grid) -> float:
    every_other = np.s_[::2, ::2, ::2]
    steps = [step[in_brain[every_other]] for step in np.gradient(points[every_other], axis=(2, 1, 0))]
    volumes = (np.cross(steps[0], steps[1]) * steps[2]).sum(1)
    return float(np.mean(volumes * np.linalg.det(grid.direction) <= 0))


def _similarity(t1_like: sitk.Image, brain: sitk.Image, usable: sitk.Image, voxel_mm: float) -> Similarity:
    patient = _coarser(t1_like, voxel_mm)
    in_brain = sitk.GetArrayFromImage(_coarser(brain, voxel_mm)) > 0.5
    is_usable = sitk.GetArrayFromImage(_coarser(usable, voxel_mm)) > _USABLE_SHARE
    # The dark rim around the brain is what holds the outlines together.
    weights = ndimage.binary_dilation(in_brain, iterations=_OUTLINE_VOXELS) & is_usable
    return Similarity(patient, weights, _template_at(voxel_mm), _WINDOW_VOXELS[voxel_mm])


@cache
def _template_at(voxel_mm: float) -> sitk.Image:
    return _coarser(sitk.ConstantPad(template(), [8] * 3, [8] * 3), voxel_mm)


def _coarser(image: sitk.Image, voxel_mm: float) -> sitk.Image:
    factor = round(voxel_mm / VOXEL_MM)
    return sitk.BinShrink(sitk.Cast(image, sitk.sitkFloat32), [factor] * 3)
