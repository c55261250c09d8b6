"""A mask's volumes, side and RANO diameters."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.lesions import Lesion, find_lesions, natural_basis
from bratskit.analysis.measuring_choices import MeasuringChoices, lesion_at, place_of, with_hand_diameters
from bratskit.analysis.midline import Midline
from bratskit.base.choices import Basis, Plane
from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import TUMOR_PARTS, Label, Region, require_parts
from bratskit.segmentation.naming import volume_names
from bratskit.segmentation.volumes import Volumes, volumes_of
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, flip_ras_lps
from bratskit.spatial.points import Point

MAX_TARGETS = 3
_POINTS_FOR_THE_SIDE = 20_000


@dataclass(frozen=True)
class Context:
    """What an exam knows and its mask does not. Without the brain's `midline`, no side is given."""

    midline: Midline | None = None
    segments: Collection[Label] = TUMOR_PARTS
    flair_slice_mm: float = 0.0
    is_cut_off: bool = False


@dataclass(frozen=True)
class Measurements:
    """Lesions are numbered from 1, in the order of `lesions`; `targets` holds such numbers."""

    volumes_ml: Volumes
    volume_names: dict[str, str]
    cavity_ml: float
    side: str | None
    context: Context
    basis: Basis
    plane: Plane
    slice_mm: float
    lesions: list[Lesion]
    targets: list[int]
    targets_by_hand: bool = False

    @property
    def sum_of_products_mm2(self) -> float:
        return round(sum(self.lesions[number - 1].product_mm2 for number in self.targets), 1)

    @property
    def measurable(self) -> list[int]:
        return [number for number, lesion in enumerate(self.lesions, 1) if lesion.is_measurable]

    def with_targets(self, numbers: Collection[int]) -> "Measurements":
        targets = sorted(set(numbers))
        if len(targets) > MAX_TARGETS or not set(targets) <= set(self.measurable):
            listed = ", ".join(map(str, self.measurable)) or "none"
            raise BratsError(f"Targets are up to {MAX_TARGETS} of the measurable lesions, which are: {listed}.")
        return replace(self, targets=targets, targets_by_hand=True)

    def target_places(self) -> tuple[Point, ...]:
        return tuple(place_of(self.lesions[number - 1]) for number in self.targets)

    def side_of(self, lesion: Lesion) -> str | None:
        midline = self.context.midline
        return midline.side(lesion.points()) if midline else None

    def notes_on(self, number: int) -> str:
        """What a reader should know of one lesion's row."""
        lesion = self.lesions[number - 1]
        notes = {
            "target": number in self.targets,
            "not measurable": not lesion.is_measurable,
            "rim only": lesion.is_rim_only,
            **{f"{kind} diameter set by hand": True for kind in lesion.set_by_hand},
        }
        return ", ".join(note for note, applies in notes.items() if applies)

    def lesion_record(self, number: int) -> dict[str, Any]:
        lesion = self.lesions[number - 1]
        long, perpendicular = lesion.diameters_mm
        return {
            "number": number,
            "volume_ml": round(lesion.volume_ml, 3),
            "volumes_ml": volumes_of(lesion.labels, lesion.grid, self.context.segments),
            "side": self.side_of(lesion),
            "centre_ras_mm": flip_ras_lps(lesion.points().mean(0)).round(1).tolist(),
            "long_diameter_mm": round(long, 1),
            "perpendicular_diameter_mm": round(perpendicular, 1),
            "product_mm2": round(lesion.product_mm2, 1),
            "long_diameter_ras_mm": flip_ras_lps(lesion.long).round(2).tolist(),
            "perpendicular_diameter_ras_mm": flip_ras_lps(lesion.perpendicular).round(2).tolist(),
            "set_by_hand": list(lesion.set_by_hand),
            "measurable": lesion.is_measurable,
            "rim_only": lesion.is_rim_only,
            "target": number in self.targets,
        }

    def as_json(self) -> dict[str, Any]:
        midline = self.context.midline
        return {
            "volumes_ml": self.volumes_ml,
            "volumes_are_lower_bounds": self.context.is_cut_off,
            "cavity_ml": self.cavity_ml,
            "side": self.side,
            "midline_from": midline.found_from if midline else None,
            "basis": self.basis,
            "plane": self.plane,
            "slice_thickness_mm": round(self.slice_mm, 2),
            "lesions": [self.lesion_record(number + 1) for number in range(len(self.lesions))],
            "targets_set_by_hand": self.targets_by_hand,
            "sum_of_products_mm2": self.sum_of_products_mm2,
        }


def measure(
    mask: sitk.Image,
    context: Context | None = None,
    *,
    plane: Plane | str = Plane.AXIAL,
    basis: Basis | str | None = None,
    targets: Collection[int] | None = None,
) -> Measurements:
    """Measure a bare mask. It shows no brain, so its `side` is None; `Exam.measure` gives the side too.

    Args:
        mask: An image of `Label` values.
        context: What an exam adds to its mask.
        plane: Of the diameters: `axial`, `coronal` or `sagittal`.
        basis: `enhancing` or `flair`. By default, enhancing where anything enhances.
        targets: Lesion numbers. By default, the three largest measurable lesions.

    Example:
        >>> found = bratskit.measure(exam.labels, plane="coronal")
        >>> len(found.lesions), found.targets, found.side
        (1, [1], None)
    """
    choices = MeasuringChoices(Plane(plane), Basis(basis) if basis else None)
    found = measure_as_chosen(mask, context or Context(), choices)
    return found if targets is None else found.with_targets(targets)


def measure_as_chosen(mask: sitk.Image, context: Context, choices: MeasuringChoices) -> Measurements:
    voxels = sitk.GetArrayViewFromImage(mask)
    box = boxes.bounding_box(voxels) or boxes.whole((1, 1, 1))
    labels = voxels[box]
    grid = Grid.of(mask).cropped(box)
    volumes = volumes_of(labels, grid, context.segments)
    cavity_ml = round(float(np.count_nonzero(labels == Label.CAVITY.value) * grid.voxel_ml), 3)

    basis = choices.basis or natural_basis(volumes["enhancing"])
    slice_mm = float(grid.spacing.max())
    if basis is Basis.ENHANCING:
        require_parts(labels, "Measuring the enhancing lesion")
    else:
        slice_mm = max(slice_mm, context.flair_slice_mm)
    lesions = find_lesions(labels, grid, basis, choices.plane, slice_mm)
    by_hand = [line for line in choices.diameters if line.plane is choices.plane and line.basis is basis]
    lesions = with_hand_diameters(lesions, by_hand)

    found = Measurements(
        volumes_ml=volumes,
        volume_names=volume_names(grid.image(labels)),
        cavity_ml=cavity_ml,
        side=_side(labels, grid, context.midline),
        context=context,
        basis=basis,
        plane=choices.plane,
        slice_mm=slice_mm,
        lesions=lesions,
        targets=[],
    )
    if choices.targets is None:
        return replace(found, targets=found.measurable[:MAX_TARGETS])
    indices = {lesion_at(lesions, place) for place in choices.targets}
    return found.with_targets([number for number in found.measurable if number - 1 in indices])


def _side(labels: np.ndarray, grid: Grid, midline: Midline | None) -> str | None:
    tumor = np.flatnonzero(Region.WHOLE.mask(labels))
    if not midline or not len(tumor):
        return None
    sample = np.unravel_index(tumor[:: 1 + len(tumor) // _POINTS_FOR_THE_SIDE], labels.shape)
    return midline.side(grid.points(np.column_stack(sample[::-1])))
