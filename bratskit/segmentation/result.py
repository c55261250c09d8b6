"""What a run gives, and its summary."""

import platform
import sys
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit import __version__
from bratskit.base.choices import DISCLAIMER, Device, Model
from bratskit.base.stages import Stage
from bratskit.preprocessing.prepare import PreparedStudy
from bratskit.preprocessing.registration import Motion
from bratskit.segmentation.labels import Label, labels_for
from bratskit.segmentation.postprocessing import SMALLEST_COMPONENT_ML, Removed
from bratskit.segmentation.stored import BRAIN_MASK, StoredResult, probability_image
from bratskit.segmentation.volumes import volumes_ml
from bratskit.spatial.geometry import flip_ras_lps
from bratskit.study.dicom.link import DicomLink
from bratskit.study.sequences import Sequence


@dataclass(frozen=True)
class Segmentation:
    """`labels` lies on the T1ce's grid; `probabilities` (necrosis, edema, enhancing; z, y, x) on the prepared one."""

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
    # The sequences whose field of view the tumor leaves.
    cut_by: tuple[Sequence, ...] = ()

    @property
    def segments(self) -> tuple[Label, ...]:
        return labels_for(self.prepared.voxels)

    @property
    def warnings(self) -> list[str]:
        warnings = list(self.prepared.warnings)
        if self.device_note:
            warnings.append(f"Finished on the CPU: {self.device_note}.")
        enhancing = [component for component in self.removed.components if component.enhancing_ml]
        if enhancing:
            x, y, z = flip_ras_lps(enhancing[0].centre_lps_mm)
            warnings.append(
                f"{len(enhancing)} enhancing spot(s) under {SMALLEST_COMPONENT_ML} mL were removed; "
                f"the largest, {enhancing[0].enhancing_ml:.3f} mL, is at RAS ({x:z.0f}, {y:z.0f}, {z:z.0f}) mm."
            )
        # Outside a mask that came with the study there is no image, and so nothing to enhance.
        if self.prepared.skull_removed and (outside := self.removed.enhancing_outside_brain_ml):
            warnings.append(f"{outside:.3f} mL of enhancement lay outside the brain mask and was removed.")
        if not sitk.GetArrayViewFromImage(self.labels).any():
            warnings.append("No tumor was found.")
        return warnings

    def stored(self, keep_aligned: bool = False) -> StoredResult:
        prepared, dicom = self.prepared, self.prepared.study.dicom
        aligned: dict[str, sitk.Image] = {}
        if keep_aligned:
            aligned = {BRAIN_MASK: prepared.grid.image(prepared.brain)} | {
                s.value: i for s, i in prepared.images().items()
            }
        probabilities = probability_image(self.probabilities, prepared.grid)
        link = asdict(DicomLink.to(dicom)) if dicom else None
        return StoredResult(self.labels, self.labels, probabilities, prepared.anatomy(), self.summary(), aligned, link)

    def summary(self) -> dict[str, Any]:
        """Plain data for JSON. It holds no path and nothing that names the patient."""
        prepared, volumes = self.prepared, volumes_ml(self.labels, self.segments)
        libraries = [name for name in ("numpy", "SimpleITK", "openvino", "torch") if name in sys.modules]
        return {
            "notice": DISCLAIMER,
            "tumor_found": bool(volumes["whole"]),
            "volumes_ml": volumes,
            "segments": [label.key for label in self.segments],
            "removed": asdict(self.removed),
            "warnings": self.warnings,
            "sequences": {
                sequence: {
                    "source": prepared.study.sources.get(sequence, "given"),
                    "spacing_mm": [round(side, 3) for side in prepared.study.images[sequence].GetSpacing()],
                    "motion": {key: round(value, 2) for key, value in asdict(Motion.of(transform)).items()},
                }
                for sequence, transform in prepared.transforms.items()
            },
            "missing_sequences": prepared.study.missing,
            "reference": prepared.study.reference,
            "skull_removed": prepared.skull_removed,
            "bias_corrected": prepared.bias_corrected,
            "brain_volume_ml": round(prepared.brain_ml, 1),
            "model": self.model,
            "weights_sha256": self.weights_sha256,
            "device": self.device,
            "precision": self.precision,
            "versions": {"bratskit": __version__, "python": platform.python_version()}
            | {name: str(sys.modules[name].__version__) for name in libraries},
            "timings_s": {stage: round(seconds, 3) for stage, seconds in self.seconds.items()},
        }
