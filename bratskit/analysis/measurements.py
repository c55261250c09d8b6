"""A mask's volumes, side and RANO diameters."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.lesions import Lesion, find_lesions
from bratskit.analysis.measuring_choices import MeasuringChoices, lesion_at, place_of, with_hand_diameters
from bratskit.analysis.midline import Midline
from bratskit.base.choices import Basis, Plane
from bratskit.base.errors import BratsError
from bratskit.base.memo import Memo
from bratskit.segmentation.labels import TUMOR_PARTS, Label, Region, require_parts
from bratskit.segmentation.naming import volume_names
from bratskit.segmentation.volumes import Volumes, cavity_ml, volumes_of
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid

_POINTS_FOR_THE_SIDE = 20_000
# A report measures one mask several times, and a timeline measures every exam again when one of them is edited.
_LESIONS = Memo[list[Lesion]](64)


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
    def sums_mm2(self) -> dict[Basis, float]:
        """The sum of the targets' products, for each kind of lesion that is measured."""
        return {kind: round(sum(t.product_mm2 for t in self._targets_of(kind)), 1) for kind in self.basis.kinds}

    @property
    def sum_of_products_mm2(self) -> float:
        """Where both kinds are measured, that of the enhancing lesions."""
        return self.sums_mm2[self.basis.kinds[0]]

    @property
    def drawn(self) -> list[int]:
        """The lesions whose diameters are shown: the targets or, with none, the first that could be one."""
        return self.targets or self.measurable[:1]

    def _targets_of(self, kind: Basis) -> list[Lesion]:
        return [self.lesions[number - 1] for number in self.targets if self.lesions[number - 1].basis is kind]

    @property
    def measurable(self) -> list[int]:
        return [number for number, lesion in enumerate(self.lesions, 1) if lesion.is_measurable]

    def with_targets(self, numbers: Collection[int]) -> "Measurements":
        chosen = replace(self, targets=sorted(set(numbers)), targets_by_hand=True)
        most = most_targets(self.basis)
        are_measurable = set(numbers) <= set(self.measurable)
        if not are_measurable or any(len(chosen._targets_of(kind)) > most for kind in self.basis.kinds):
            listed = ", ".join(map(str, self.measurable)) or "none"
            each = " of each kind" if self.basis is Basis.BOTH else ""
            raise BratsError(f"Targets are up to {most}{each} of the measurable lesions, which are: {listed}.")
        return chosen

    def kept_in(self, choices: MeasuringChoices) -> MeasuringChoices:
        """The choices with these targets as the reader's."""
        places = [tuple(map(place_of, self._targets_of(kind))) for kind in self.basis.kinds]
        return replace(choices, targets=places[0], flair_targets=places[1] if self.basis is Basis.BOTH else None)

    def side_of(self, lesion: Lesion) -> str | None:
        return _side(lesion.labels, lesion.grid, self.context.midline)

    def notes_on(self, number: int) -> str:
        """What a reader should know of one lesion's row."""
        lesion = self.lesions[number - 1]
        notes = {
            "FLAIR lesion": self.basis is Basis.BOTH and lesion.basis is Basis.FLAIR,
            "target": number in self.targets,
            "not measurable": not lesion.is_measurable,
            "rim only": lesion.is_rim_only,
            "patchy enhancement": lesion.is_patchy,
            **{f"{kind} diameter set by hand": True for kind in lesion.set_by_hand},
        }
        return ", ".join(note for note, applies in notes.items() if applies)

    def lesion_record(self, number: int) -> dict[str, Any]:
        lesion = self.lesions[number - 1]
        facts = {"side": self.side_of(lesion), "target": number in self.targets}
        return {"number": number} | lesion.as_json(self.context.segments) | facts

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
            "sums_of_products_mm2": self.sums_mm2,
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
        basis: `enhancing`, `flair` or `both`. By default, enhancing where an enhancing lesion is measurable.
        targets: Lesion numbers. By default, the three largest measurable lesions that are more than a rim.

    Example:
        >>> found = bratskit.measure(exam.labels, plane="coronal", targets=[1])
        >>> len(found.lesions), found.targets, found.side
        (1, [1], None)
    """
    choices = MeasuringChoices(Plane(plane), Basis(basis) if basis else None)
    found = measure_as_chosen(mask, context or Context(), choices)
    return found if targets is None else found.with_targets(targets)


def measure_as_chosen(mask: sitk.Image, context: Context, choices: MeasuringChoices) -> Measurements:
    return Survey(mask, context, choices).measurements()


class Survey:
    """One mask, whose lesions of each kind are found once, and only if they are asked for."""

    def __init__(self, mask: sitk.Image, context: Context, choices: MeasuringChoices) -> None:
        voxels = sitk.GetArrayViewFromImage(mask)
        box = boxes.bounding_box(voxels) or boxes.whole((1, 1, 1))
        self.labels = voxels[box].copy()
        self.grid = Grid.of(mask).cropped(box)
        self.choices = choices
        self.volumes_ml = volumes_of(self.labels, self.grid, context.segments)
        self._context = context
        self._lesions: dict[Basis, list[Lesion]] = {}

    def shows(self, kind: Basis) -> bool:
        """Whether the exam's sequences can show lesions of this kind."""
        return self.volumes_ml["enhancing" if kind is Basis.ENHANCING else "whole"] is not None

    def lesions(self, kind: Basis) -> list[Lesion]:
        """With the reader's lines in place of the computed ones."""
        if kind not in self._lesions:
            plane = self.choices.plane
            slice_mm = self._slice_mm(kind)
            content = (self.labels, self.grid.affine, kind, plane, slice_mm)
            found = _LESIONS.answer(content, lambda: find_lesions(self.labels, self.grid, kind, plane, slice_mm))
            by_hand = [line for line in self.choices.diameters if line.plane is plane and line.basis is kind]
            self._lesions[kind] = with_hand_diameters(found, by_hand)
        return self._lesions[kind]

    @property
    def has_measurable_enhancement(self) -> bool:
        return self.shows(Basis.ENHANCING) and any(lesion.is_measurable for lesion in self.lesions(Basis.ENHANCING))

    @property
    def basis(self) -> Basis:
        """The reader's, or else that of the measurable disease, or else that of most of what there is."""
        if self.choices.basis:
            return self.choices.basis
        if self.has_measurable_enhancement or not self.shows(Basis.FLAIR):
            return Basis.ENHANCING
        enhancing_ml = self.volumes_ml["enhancing"] or 0
        return Basis.ENHANCING if 2 * enhancing_ml > (self.volumes_ml["whole"] or 0) else Basis.FLAIR

    def targets(self, kind: Basis, basis: Basis) -> list[Lesion]:
        """The reader's targets of one kind, or else the largest measurable lesions that are more than a rim."""
        chosen = self.chosen_targets(kind, basis)
        if chosen is not None:
            return chosen
        return [lesion for lesion in self.lesions(kind) if lesion.is_natural_target][: most_targets(basis)]

    def chosen_targets(self, kind: Basis, basis: Basis) -> list[Lesion] | None:
        """None where the reader has left them to the default."""
        is_second_kind = basis is Basis.BOTH and kind is Basis.FLAIR
        places = self.choices.flair_targets if is_second_kind else self.choices.targets
        if places is None:
            return None
        lesions = self.lesions(kind)
        indices = {lesion_at(lesions, place) for place in places}
        chosen = [lesion for index, lesion in enumerate(lesions) if index in indices and lesion.is_measurable]
        return chosen[: most_targets(basis)]

    def measurements(self) -> Measurements:
        basis = self.basis
        if Basis.ENHANCING in basis.kinds:
            require_parts(self.labels, "Measuring the enhancing lesion")
        lesions = [lesion for kind in basis.kinds for lesion in self.lesions(kind)]
        targets = [lesion for kind in basis.kinds for lesion in self.targets(kind, basis)]
        return Measurements(
            volumes_ml=self.volumes_ml,
            volume_names=volume_names(self.grid.image(self.labels)),
            cavity_ml=cavity_ml(self.labels, self.grid),
            side=_side(self.labels, self.grid, self._context.midline),
            context=self._context,
            basis=basis,
            plane=self.choices.plane,
            slice_mm=self._slice_mm(basis.kinds[0]),
            lesions=lesions,
            targets=[lesions.index(target) + 1 for target in targets],
            targets_by_hand=self.choices.targets is not None,
        )

    def _slice_mm(self, kind: Basis) -> float:
        own_mm = float(self.grid.spacing.max())
        return own_mm if kind is Basis.ENHANCING else max(own_mm, self._context.flair_slice_mm)


def most_targets(basis: Basis) -> int:
    """Of each kind."""
    return 2 if basis is Basis.BOTH else 3


def _side(labels: np.ndarray, grid: Grid, midline: Midline | None) -> str | None:
    tumor = np.flatnonzero(Region.WHOLE.mask(labels))
    if not midline or not len(tumor):
        return None
    sample = np.unravel_index(tumor[:: 1 + len(tumor) // _POINTS_FOR_THE_SIDE], labels.shape)
    return midline.side(grid.points(np.column_stack(sample[::-1])))
