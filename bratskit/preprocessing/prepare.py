"""From a study as it was given to aligned, skull-stripped sequences on one 1 mm grid."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.preprocessing.alignment import Aligned, Aligner, Fit
from bratskit.preprocessing.bias import correct_bias
from bratskit.preprocessing.brain import locate_brain
from bratskit.preprocessing.coverage import covered_part
from bratskit.preprocessing.role_checks import RoleEvidence
from bratskit.preprocessing.scan import Scan
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence
from bratskit.study.study import Study

_WELL_COVERED = 0.9
_THICK_SLICE_MM = 7
_WITHOUT = {
    Sequence.FLAIR: "the edema is unreliable",
    Sequence.T1: "the result is a little less accurate",
    Sequence.T1CE: "the tumor is one segment, and its parts are not measured",
    Sequence.T2: "the result is a little less accurate",
}


@dataclass(frozen=True)
class PreparedStudy:
    """Arrays (z, y, x) on `grid`: 1 mm, with the reference's axes in LPS order, cropped to the brain.

    `transforms` take the reference's points to those of each sequence as it was given.
    """

    study: Study
    grid: Grid
    voxels: dict[Sequence, np.ndarray]
    brain: np.ndarray
    transforms: dict[Sequence, sitk.Euler3DTransform]
    skull_removed: bool
    bias_corrected: bool
    warnings: tuple[str, ...]
    # Sequences that were given and not used, each with the reason.
    left_out: dict[Sequence, str] = field(default_factory=dict)
    # For each sequence that shows only a part of the brain, that part.
    partial: dict[Sequence, np.ndarray] = field(default_factory=dict)

    def covered(self, sequence: Sequence) -> np.ndarray:
        """The part of the brain that a sequence shows."""
        return self.partial.get(sequence, self.brain)

    def images(self) -> dict[Sequence, sitk.Image]:
        """The aligned sequences, zero outside the brain."""
        return {sequence: self.grid.image(voxels * self.brain) for sequence, voxels in self.voxels.items()}

    def anatomy(self) -> sitk.Image:
        """The reference's brain at 2 mm, 1 to 255 inside and zero outside: enough to align to, and free of any face."""
        voxels, brain = self.voxels[self.study.reference][::2, ::2, ::2], self.brain[::2, ::2, ::2]
        low, high = np.quantile(voxels[brain][::5], [0.001, 0.999])
        levels = ((voxels - low) * (254 / (high - low)) + 1).clip(1, 255).astype(np.uint8) * brain
        return Grid(brain.shape[::-1], self.grid.affine @ np.diag([2, 2, 2, 1])).image(levels)

    @property
    def brain_ml(self) -> float:
        return np.count_nonzero(self.brain) * self.grid.voxel_ml


def prepare(study: Study, *, bias_correction: bool = False, trust_roles: bool = False) -> PreparedStudy:
    with ThreadPoolExecutor() as pool:
        scans = dict(zip(study.images, pool.map(_scan, study.images.items()), strict=True))
    reference = scans[study.reference]
    others = {sequence: scan for sequence, scan in scans.items() if scan is not reference}
    brain = locate_brain(reference, others.values())
    aligner = Aligner(reference, brain.grid, brain.mask)
    aligned = aligner.align(others) | {study.reference: Aligned(aligner.reference_voxels)}
    for sequence in others:
        if aligned[sequence].fit is Fit.FAILED:
            raise BratsError(
                f"The {sequence.display_name} could not be aligned with the {study.reference.display_name}. "
                "Check that both show the same head, or leave it out."
            )
    voxels = {sequence: aligned[sequence].voxels for sequence in Sequence if sequence in aligned}
    coverage = {s: covered_part(brain.mask, voxels[s] == np.float32(scans[s].background)) for s in voxels}

    evidence = RoleEvidence(voxels, reduce(np.logical_and, coverage.values()))
    evidence.refuse_duplicates()
    if study.contrast_unknown and _t1s_need_swapping(study, evidence):
        return prepare(_with_t1s_swapped(study), bias_correction=bias_correction, trust_roles=trust_roles)
    if not trust_roles:
        evidence.refuse_wrong_roles()

    warnings = [
        *study.warnings,
        *(f"There is no {s.display_name}: {_WITHOUT[s]}." for s in study.missing),
        *evidence.doubts(),
    ]
    for sequence, scan in scans.items():
        if aligned[sequence].fit is Fit.WEAK:
            warnings.append(f"The {sequence.display_name} matches the reference only weakly. Check its alignment.")
        if (share := np.count_nonzero(coverage[sequence]) / np.count_nonzero(brain.mask)) < _WELL_COVERED:
            warnings.append(f"The {sequence.display_name} covers only {share:.0%} of the brain.")
        if (thickness := scan.grid.spacing.max()) > _THICK_SLICE_MM:
            warnings.append(
                f"The {sequence.display_name}'s slices are {thickness:.1f} mm apart: small lesions may be missed."
            )
    if bias_correction:
        voxels = {sequence: correct_bias(array, coverage[sequence], brain.grid) for sequence, array in voxels.items()}
    transforms = {sequence: aligned[sequence].transform or sitk.Euler3DTransform() for sequence in voxels}
    partial = {sequence: part for sequence, part in coverage.items() if part is not brain.mask}
    return PreparedStudy(
        study,
        brain.grid,
        voxels,
        brain.mask,
        transforms,
        brain.skull_removed,
        bias_correction,
        tuple(warnings),
        partial=partial,
    )


def _scan(item: tuple[Sequence, sitk.Image]) -> Scan:
    scan = Scan.of(item[1], item[0].display_name)
    _ = scan.is_plainly_brain  # Cached here, where the four scans run side by side.
    return scan


def _t1s_need_swapping(study: Study, evidence: RoleEvidence) -> bool:
    """For two T1s that no header tells apart. The images decide, unless they are unclear or the clock disagrees."""
    enhancing = evidence.enhancing_t1()
    if not enhancing or (enhancing is Sequence.T1 and study.ordered_by_time):
        cause = "the earlier one shows more contrast" if enhancing else "neither clearly shows contrast"
        raise BratsError(
            f"The T1ce could be {study.sources[Sequence.T1]} or {study.sources[Sequence.T1CE]}: {cause}. "
            "Choose with --t1 and --t1ce."
        )
    return enhancing is Sequence.T1


def _with_t1s_swapped(study: Study) -> Study:
    swap = {Sequence.T1: Sequence.T1CE, Sequence.T1CE: Sequence.T1}
    dicom = study.dicom and replace(
        study.dicom, series_keys={swap.get(s, s): k for s, k in study.dicom.series_keys.items()}
    )
    return replace(
        study,
        images={swap.get(sequence, sequence): image for sequence, image in study.images.items()},
        sources={swap.get(sequence, sequence): source for sequence, source in study.sources.items()},
        dicom=dicom,
        contrast_unknown=False,
    )
