"""From a study as it was given to aligned, skull-stripped sequences on one 1 mm grid."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from bratskit.base.choices import Device
from bratskit.base.errors import BratsError
from bratskit.preprocessing.caveats import absences, limits
from bratskit.preprocessing.content import lack_of_anatomy
from bratskit.preprocessing.coverage import covered_part
from bratskit.preprocessing.head import Head, assemble_head
from bratskit.preprocessing.patches import AT_REST
from bratskit.preprocessing.prepared import PreparedStudy as PreparedStudy
from bratskit.preprocessing.registration import as_transform
from bratskit.preprocessing.role_checks import TRUST_ROLES, Contrast, RoleEvidence
from bratskit.preprocessing.scan import Scan
from bratskit.study.sequences import Sequence
from bratskit.study.study import Study, is_enough


def prepare(
    study: Study, *, bias_correction: bool = False, trust_roles: bool = False, device: Device = Device.CPU
) -> PreparedStudy:
    """Check, align and skull-strip a study.

    Args:
        study: The sequences as they were read.
        bias_correction: Whether to take out the coils' shading with N4.
        trust_roles: Whether to use each image as the sequence that it was given as, whatever it looks like.
        device: Where the skull stripper runs.

    Raises:
        BratsError: If the images show no brain, or if it is unclear which of them are the right ones.

    Example:
        >>> prepared = bratskit.prepare(study)
        >>> prepared.skull_removed, prepared.left_out
        (False, {})
    """
    scans, left_out = _usable_scans(study)
    head = assemble_head(scans, device)
    left_out |= {sequence: misfit.value for sequence, misfit in head.misfits.items()}
    draft = _Draft.of(study, head, _kept(head.scans))
    draft.evidence.refuse_duplicates()
    if not trust_roles:
        draft.evidence.refuse_no_brain()
    if draft.study.contrast_unknown and draft.evidence.t1s_are_swapped(draft.study):
        draft = draft.with_roles(_kept(head.scans) | {Sequence.T1: Sequence.T1CE, Sequence.T1CE: Sequence.T1})
    if trust_roles:
        return draft.finished(left_out, bias_correction)

    draft.evidence.refuse_wrong_roles(draft.study)
    if lookalikes := draft.evidence.dispensable_lookalikes():
        left_out |= lookalikes
        draft = draft.with_roles(_kept(draft.study.images.keys() - lookalikes.keys()))
    contrast = draft.evidence.contrast()
    if contrast is Contrast.ABSENT:
        return _without_contrast(draft.study, draft.head, left_out, bias_correction)
    prepared = draft.finished(left_out, bias_correction)
    return replace(prepared, head=draft.head) if contrast is Contrast.DOUBTFUL else prepared


def without_contrast(prepared: PreparedStudy, bias_correction: bool) -> PreparedStudy:
    """The study again, for a T1ce in doubt that proved to show no contrast agent."""
    assert prepared.head
    return _without_contrast(prepared.study, prepared.head, prepared.left_out, bias_correction)


def _without_contrast(study: Study, head: Head, left_out: dict[Sequence, str], bias_correction: bool) -> PreparedStudy:
    """The T1ce serves as the T1, unless there is one."""
    roles = _kept(study.images.keys() - {Sequence.T1CE})
    if not is_enough(roles):
        raise BratsError(
            "The T1ce shows no contrast agent, and without it a tumor can be outlined only on a FLAIR.", TRUST_ROLES
        )
    reason = "shows no contrast agent"
    if Sequence.T1 not in roles:
        roles[Sequence.T1CE] = Sequence.T1
        reason += ", and served as the T1"
    return _Draft.of(study, head, roles).finished(left_out | {Sequence.T1CE: reason}, bias_correction)


@dataclass(frozen=True)
class _Draft:
    """A study on one grid, in roles that the evidence may still change."""

    head: Head
    prepared: PreparedStudy
    evidence: RoleEvidence

    @classmethod
    def of(cls, study: Study, head: Head, roles: Mapping[Sequence, Sequence]) -> "_Draft":
        """Only the images that are keys of `roles`, each as the sequence that is its value."""
        head = head.with_roles(roles)
        prepared = _on_one_grid(_with_roles(study, roles), head)
        return cls(head, prepared, RoleEvidence(prepared.voxels, prepared.brain, prepared.partial))

    @property
    def study(self) -> Study:
        return self.prepared.study

    def with_roles(self, roles: Mapping[Sequence, Sequence]) -> "_Draft":
        return _Draft.of(self.study, self.head, roles)

    def finished(self, left_out: dict[Sequence, str], bias_correction: bool) -> PreparedStudy:
        caveats = (*absences(self.study, left_out), *self.evidence.doubts(), *limits(self.prepared))
        prepared = replace(self.prepared, warnings=(*self.study.warnings, *caveats), left_out=left_out)
        return prepared.with_bias_corrected() if bias_correction else prepared


def _kept(sequences: Iterable[Sequence]) -> dict[Sequence, Sequence]:
    """Each of the sequences in its own role."""
    return {sequence: sequence for sequence in sequences}


def _usable_scans(study: Study) -> tuple[dict[Sequence, Scan], dict[Sequence, str]]:
    """The scans that may show anatomy, and what is wrong with the others."""

    def examine(sequence: Sequence) -> tuple[Scan, str | None]:
        scan = Scan.of(study.images[sequence], sequence.display_name)
        _ = scan.is_plainly_brain  # Cached here, where the scans run side by side.
        return scan, lack_of_anatomy(scan)

    with ThreadPoolExecutor() as pool:
        examined = dict(zip(study.images, pool.map(examine, study.images), strict=True))
    scans = {sequence: scan for sequence, (scan, fault) in examined.items() if not fault}
    faults = {sequence: fault for sequence, (_, fault) in examined.items() if fault}
    if not is_enough(scans):
        causes = " ".join(f"The {sequence.display_name} {fault}." for sequence, fault in faults.items())
        raise BratsError(f"{causes} A T1ce or a FLAIR of the brain is needed.")
    return scans, faults


def _on_one_grid(study: Study, head: Head) -> PreparedStudy:
    head = head.seen_from(study.reference)
    brain = head.brain
    transforms = {s: as_transform(head.poses[s], brain.grid.corners().mean(0)) for s in study.images}

    def resampled(sequence: Sequence) -> tuple[np.ndarray, np.ndarray]:
        scan = head.scans[sequence]
        has_moved = not np.array_equal(head.poses[sequence], AT_REST)
        voxels = scan.on_grid(brain.grid, transforms[sequence] if has_moved else None)
        return voxels, covered_part(brain.mask, voxels, scan.background)

    with ThreadPoolExecutor() as pool:
        results = dict(zip(study.images, pool.map(resampled, study.images), strict=True))
    return PreparedStudy(
        study,
        brain.grid,
        {sequence: voxels for sequence, (voxels, _) in results.items()},
        brain.mask,
        transforms,
        brain.skull_removed,
        bias_corrected=False,
        warnings=(),
        partial={sequence: part for sequence, (_, part) in results.items() if part is not brain.mask},
        views={sequence: head.scans[sequence].field_of_view for sequence in study.images},
    )


def _with_roles(study: Study, roles: Mapping[Sequence, Sequence]) -> Study:
    """The study with only the images that are keys, each as the sequence that is its value."""

    def renamed[Value](values: Mapping[Sequence, Value]) -> dict[Sequence, Value]:
        return {roles[given]: value for given, value in values.items() if given in roles}

    return replace(
        study,
        images=renamed(study.images),
        sources=renamed(study.sources),
        ids=renamed(study.ids),
        dicom=study.dicom and replace(study.dicom, series_keys=renamed(study.dicom.series_keys)),
        contrast_unknown=study.contrast_unknown and all(roles.get(s) is s for s in (Sequence.T1, Sequence.T1CE)),
    )
