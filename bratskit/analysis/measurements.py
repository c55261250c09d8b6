"""A mask's volumes, side and RANO diameters."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.lesions import Lesion, find_lesions, natural_basis
from bratskit.analysis.midline import Midline
from bratskit.base.choices import Basis, Plane
from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Label, Region, require_parts
from bratskit.segmentation.stored import segments_in
from bratskit.segmentation.volumes import label_volumes, region_volumes
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, flip_ras_lps
from bratskit.study.sequences import Sequence

MAX_TARGETS = 3


@dataclass(frozen=True)
class Context:
    """What the study knows and its mask does not."""

    midline: Midline | None = None
    segments: Collection[Label] = ()
    flair_slice_mm: float = 0.0

    @classmethod
    def of(cls, anatomy: sitk.Image, summary: dict[str, Any], midline: Midline | None = None) -> "Context":
        flair = summary["sequences"].get(Sequence.FLAIR, {"spacing_mm": [0]})
        return cls(midline or Midline.of_brain(anatomy), segments_in(summary), max(flair["spacing_mm"]))


@dataclass(frozen=True)
class Measurements:
    """Lesions are numbered from 1, in the order of `lesions`."""

    volumes_ml: dict[str, float | None]
    cavity_ml: float
    side: str | None
    midline: Midline
    basis: Basis
    plane: Plane
    slice_mm: float
    lesions: list[Lesion]
    targets: list[int]

    @property
    def sum_of_products_mm2(self) -> float:
        return round(sum(self.lesions[number - 1].product_mm2 for number in self.targets), 1)

    def lesion_record(self, number: int) -> dict[str, Any]:
        lesion = self.lesions[number - 1]
        points, (long, perpendicular) = lesion.points(), lesion.diameters_mm
        return {
            "number": number,
            "volume_ml": round(lesion.volume_ml, 3),
            "volumes_ml": region_volumes(label_volumes(lesion.labels, lesion.grid)),
            "side": self.midline.side(points),
            "centre_ras_mm": flip_ras_lps(points.mean(0)).round(1).tolist(),
            "long_diameter_mm": round(long, 1),
            "perpendicular_diameter_mm": round(perpendicular, 1),
            "product_mm2": round(lesion.product_mm2, 1),
            "long_diameter_ras_mm": flip_ras_lps(lesion.long).round(2).tolist(),
            "perpendicular_diameter_ras_mm": flip_ras_lps(lesion.perpendicular).round(2).tolist(),
            "measurable": lesion.is_measurable,
            "rim_only": lesion.is_rim_only,
            "target": number in self.targets,
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "volumes_ml": self.volumes_ml,
            "cavity_ml": self.cavity_ml,
            "side": self.side,
            "midline_from": self.midline.found_from,
            "basis": self.basis,
            "plane": self.plane,
            "slice_thickness_mm": round(self.slice_mm, 2),
            "lesions": [self.lesion_record(number + 1) for number in range(len(self.lesions))],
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
    """`targets` defaults to the three largest measurable lesions; `basis` to enhancing, where anything enhances."""
    context, grid, voxels = context or Context(), Grid.of(mask), sitk.GetArrayViewFromImage(mask)
    midline = context.midline or Midline.of_grid(grid)
    box = boxes.bounding_box(voxels) or boxes.whole((1, 1, 1))
    labels, part = voxels[box], grid.cropped(box)
    by_label = label_volumes(labels, part, context.segments)
    volumes = region_volumes(by_label)
    basis = Basis(basis) if basis else natural_basis(volumes["enhancing"])
    if basis is Basis.ENHANCING:
        require_parts(labels, "Measuring the enhancing lesion")
    slice_mm = max(*grid.spacing, context.flair_slice_mm if basis is Basis.FLAIR else 0)
    lesions = find_lesions(labels, part, basis, Plane(plane), slice_mm)
    measurable = [number for number, lesion in enumerate(lesions, 1) if lesion.is_measurable]
    chosen = measurable[:MAX_TARGETS] if targets is None else sorted(set(targets))
    if len(chosen) > MAX_TARGETS or not set(chosen) <= set(measurable):
        raise BratsError(
            f"Targets are up to {MAX_TARGETS} of the measurable lesions, "
            f"which are: {', '.join(map(str, measurable)) or 'none'}."
        )
    tumor = np.flatnonzero(Region.WHOLE.mask(labels))
    sample = np.column_stack(np.unravel_index(tumor[:: 1 + len(tumor) // 20_000], labels.shape)[::-1])
    side = midline.side(part.points(sample)) if len(tumor) else None
    cavity_ml = round(by_label.get(Label.CAVITY, 0.0), 3)
    return Measurements(volumes, cavity_ml, side, midline, basis, Plane(plane), float(slice_mm), lesions, chosen)


def lesion_notes(record: dict[str, Any]) -> str:
    notes = {"target": record["target"], "not measurable": not record["measurable"], "rim only": record["rim_only"]}
    return ", ".join(note for note, applies in notes.items() if applies)
