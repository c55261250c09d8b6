"""One head from a study's scans: which of them agree, how they lie, and where the brain is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from bratskit.base.choices import Device
from bratskit.base.errors import BratsError
from bratskit.preprocessing.alignment import Aligner, Misfit
from bratskit.preprocessing.brain import Brain, completed, joined, locate_brain, no_brain_error
from bratskit.preprocessing.patches import AT_REST
from bratskit.preprocessing.scan import Scan
from bratskit.study.sequences import Sequence
from bratskit.study.study import is_enough, reference_of

# The brain is outlined best on a T1-weighted image.
_ANCHOR_ORDER = (Sequence.T1CE, Sequence.T1, Sequence.FLAIR, Sequence.T2)
_BRAIN_SIZE_MM = np.array([135, 165, 125])
_NEARLY_AS_COMPLETE = 0.85


@dataclass(frozen=True)
class Head:
    """The scans that agree. Each pose takes the brain's points to a scan's, and `misfits` has the other sequences."""

    scans: dict[Sequence, Scan]
    poses: dict[Sequence, np.ndarray]
    brain: Brain
    misfits: dict[Sequence, Misfit]

    def seen_from(self, reference: Sequence) -> "Head":
        """The same head in one scan's coordinates, with the brain on that scan's 1 mm lattice."""
        to_reference = self.poses[reference]
        lattice = self.scans[reference].working_grid
        brain = self.brain.moved(to_reference)
        if not lattice.box_of(brain.grid):
            brain = joined([brain], lattice)
        to_brain = np.linalg.inv(to_reference)
        poses = {s: AT_REST if pose is to_reference else pose @ to_brain for s, pose in self.poses.items()}
        return replace(self, poses=poses, brain=brain)

    def with_roles(self, roles: Mapping[Sequence, Sequence]) -> "Head":
        """Only the scans that are keys, each as the sequence that is its value."""
        scans = {role: self.scans[given] for given, role in roles.items()}
        poses = {role: self.poses[given] for given, role in roles.items()}
        return replace(self, scans=scans, poses=poses)


def assemble_head(scans: Mapping[Sequence, Scan], device: Device = Device.CPU) -> Head:
    """Align the scans, leaving out one that does not fit. Refuses where it is unclear which are the right ones."""
    anchors = _anchors(scans)
    heads = []
    for anchor in anchors[:2]:
        if head := _around(anchor, scans, device):
            heads.append(head)
            # An anchor that nothing fits may itself be the odd one.
            if len(head.scans) > 1 or len(scans) < 3:
                break
    if not heads:
        raise no_brain_error()
    head = max(heads, key=lambda candidate: len(candidate.scans))

    reference = reference_of(scans)
    mirrored = [sequence for sequence, misfit in head.misfits.items() if misfit is Misfit.MIRRORED]
    if mirrored and (reference in mirrored or len(head.scans) <= len(head.misfits)):
        raise BratsError(
            f"The {_names(mirrored)} and the {_names(head.scans)} are mirror images of each other, so the tumor's "
            "side is unknown. Check the files' orientation, or convert them again from DICOM."
        )
    if len(scans) == 2 and reference in head.misfits:
        # Of two there is no majority. The result lies on the reference, and is right for it at least.
        (other,) = head.scans
        return replace(assemble_head({reference: scans[reference]}, device), misfits={other: Misfit.NO_MATCH})
    if len(head.misfits) > 1 or not is_enough(head.scans):
        raise BratsError(
            f"The {_names(head.misfits)} could not be aligned with the {_names(head.scans)}. "
            "Check that all the images show the same head."
        )
    return head


def _anchors(scans: Mapping[Sequence, Scan]) -> list[Sequence]:
    """The sequences in the order in which they are tried as the anchor: slabs last."""
    order = [sequence for sequence in _ANCHOR_ORDER if sequence in scans]
    first = scans[order[0]]
    if all(scan.grid.matches(first.grid) for scan in scans.values()) and first.is_plainly_brain:
        return order
    completeness = {sequence: _completeness(scans[sequence]) for sequence in order}
    enough = _NEARLY_AS_COMPLETE * max(completeness.values())
    return sorted(order, key=lambda sequence: -min(completeness[sequence], enough))


def _completeness(scan: Scan) -> float:
    """Roughly, the share of a brain that would fit into the scan."""
    grid = scan.pyramid.full.grid
    return float(np.minimum(grid.spacing * grid.size / _BRAIN_SIZE_MM, 1).prod())


def _around(anchor: Sequence, scans: Mapping[Sequence, Scan], device: Device) -> Head | None:
    others = {sequence: scans[sequence] for sequence in _ANCHOR_ORDER if sequence in scans and sequence is not anchor}
    brain = locate_brain(scans[anchor], others.values(), device)
    if not brain:
        return None
    placements = Aligner(scans[anchor], brain).place_all(others)
    misfits = {sequence: found for sequence, found in placements.items() if isinstance(found, Misfit)}
    poses = {sequence: found for sequence, found in placements.items() if not isinstance(found, Misfit)}
    brain = completed(brain, scans[anchor], [(scans[sequence], pose) for sequence, pose in poses.items()], device)
    poses[anchor] = AT_REST
    return Head({sequence: scans[sequence] for sequence in poses}, poses, brain, misfits)


def _names(sequences: Iterable[Sequence]) -> str:
    *most, last = (sequence.display_name for sequence in sequences)
    return f"{', '.join(most)} and {last}" if most else last
