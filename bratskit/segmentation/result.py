"""What a run gives."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.base.choices import Device, Model
from bratskit.base.stages import Stage
from bratskit.preprocessing.prepare import PreparedStudy
from bratskit.preprocessing.registration import Motion
from bratskit.segmentation.labels import Label, labels_for
from bratskit.segmentation.removed import Removed
from bratskit.segmentation.run import CorrectedMotion, Run, SequenceRecord
from bratskit.segmentation.volumes import volumes_ml
from bratskit.spatial.geometry import flip_ras_lps
from bratskit.study.sequences import Sequence


@dataclass(frozen=True)
class Segmentation:
    """A network's answer for one study. `Exam.from_segmentation` makes it something to measure and correct.

    Attributes:
        labels: The mask, on the T1ce's grid.
        probabilities: Of necrosis, edema and enhancing tumor (3, z, y, x), on the prepared grid.
        prepared: The aligned, skull-stripped sequences.
        cut_by: The sequences whose field of view the tumor leaves.

    Example:
        >>> result.summary()["tumor_found"], result.warnings
        (True, [])
    """

    labels: sitk.Image
    probabilities: np.ndarray
    prepared: PreparedStudy
    removed: Removed
    model: Model
    weights_sha256: dict[Model, str]
    device: Device
    precision: str
    device_note: str | None
    seconds: dict[Stage, float]
    cut_by: tuple[Sequence, ...] = ()

    @property
    def segments(self) -> tuple[Label, ...]:
        return labels_for(self.prepared.voxels)

    @property
    def warnings(self) -> list[str]:
        warnings = [*_cut_off(self.cut_by), *self.prepared.warnings]
        if self.device_note:
            warnings.append(f"Finished on the CPU: {self.device_note}.")
        enhancing = [component for component in self.removed.components if component.enhancing_ml]
        if enhancing:
            x, y, z = flip_ras_lps(enhancing[0].centre_lps_mm)
            warnings.append(
                f"{len(enhancing)} enhancing spot(s) were left out as too small or too faint; "
                f"the largest, {enhancing[0].enhancing_ml:.3f} mL, is at RAS ({x:z.0f}, {y:z.0f}, {z:z.0f}) mm."
            )
        # Outside a mask that came with the study there is no image, and so nothing to enhance.
        if self.prepared.skull_removed and (outside := self.removed.enhancing_outside_brain_ml):
            warnings.append(f"{outside:.3f} mL of enhancement lay outside the brain mask and was removed.")
        if not sitk.GetArrayViewFromImage(self.labels).any():
            warnings.append("No tumor was found.")
        return warnings

    def run(self) -> Run:
        """The record of what was done."""
        return replace(
            record_of(self.prepared, self.labels, self.segments, self.cut_by),
            warnings=tuple(self.warnings),
            removed=self.removed,
            model=self.model,
            weights_sha256=self.weights_sha256,
            device=self.device,
            precision=self.precision,
            timings_s={stage: round(seconds, 3) for stage, seconds in self.seconds.items()},
        )

    def summary(self) -> dict[str, Any]:
        """The record as plain data, as in `summary.json`."""
        return self.run().as_json()


def record_of(
    prepared: PreparedStudy, labels: sitk.Image, segments: tuple[Label, ...], cut_by: tuple[Sequence, ...]
) -> Run:
    """The record of a mask on a prepared study, whoever made the mask."""
    return Run(
        volumes_ml=volumes_ml(labels, segments),
        segments=segments,
        warnings=(*_cut_off(cut_by), *prepared.warnings),
        sequences={sequence: _sequence_record(prepared, sequence) for sequence in prepared.transforms},
        reference=prepared.study.reference,
        skull_removed=prepared.skull_removed,
        bias_corrected=prepared.bias_corrected,
        brain_volume_ml=round(float(prepared.brain_ml), 1),
        cut_by=cut_by,
        left_out=prepared.left_out,
    )


def _sequence_record(prepared: PreparedStudy, sequence: Sequence) -> SequenceRecord:
    motion = Motion.of(prepared.transforms[sequence])
    return SequenceRecord(
        source=prepared.study.sources.get(sequence, "given"),
        spacing_mm=tuple(round(side, 3) for side in prepared.study.images[sequence].GetSpacing()),
        motion=CorrectedMotion(round(motion.translation_mm, 2), round(motion.rotation_degrees, 2)),
        brain_share=round(float(prepared.covered_share(sequence)), 3),
    )


def _cut_off(cut_by: Iterable[Sequence]) -> list[str]:
    names = " and the ".join(sequence.display_name for sequence in cut_by)
    consequence = "Its volumes are lower bounds, and neither survival nor response is given."
    return [f"The tumor reaches beyond the field of view of the {names}. {consequence}"] if names else []
