"""Deciding where each sequence lies against one of them, the anchor, or that it does not belong."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum

import numpy as np

from bratskit.preprocessing.brain import Brain
from bratskit.preprocessing.patches import AT_REST, match
from bratskit.preprocessing.registration import Fit, RigidRegistration
from bratskit.preprocessing.scan import Scan
from bratskit.study.sequences import Sequence

# On training cases that were scanned again, other heads matched by at most .044 and mirror images by at most .067.
# The same head matched by a median of .21, and by over .09 in 97 of 98 pairs.
_SAME_HEAD = 0.06
# Each further try gives another head one more chance. One matched a slab of like contrast by .068.
_SAME_HEAD_BY_PARTNER = 0.09
_SURE = 0.12
# The mirror image of a very symmetrical head, such as the demo's, reaches .19.
_SURELY_UNMIRRORED = 0.22
_MIRROR_LEAD = 1.5
# Less gain than this is a move of about half a millimetre, which is within the error of the fit.
_WORTH_MOVING = 0.04

# Sequences that share an outline were registered by someone else, and any labels were drawn on them as they are.
# They are judged by the inside of the brain alone, and moved only for a plain error.
_QUICK_PATCHES = 150
_INSIDE_SURE = 0.055
_INSIDE_SAME_HEAD = 0.025
# Pairs of a distance (mm) and a gain, either of which makes an error plain. Of 95 training cases,
# seven are 3 to 4.9 mm off and would gain up to .41; one is 10 mm off.
_PLAIN_ERRORS = ((3, 0.45), (5, 0.25))


class Misfit(StrEnum):
    """Why a sequence has no pose. Each completes the sentence "The T2 ..."."""

    NO_MATCH = "could not be aligned with the other sequences, and may show another head"
    MIRRORED = "is a mirror image of the other sequences"


# A pose (4, 4) takes the anchor's points to a sequence's.
Placement = np.ndarray | Misfit


class Aligner:
    """Places other scans against the anchor, whose brain is known."""

    def __init__(self, anchor: Scan, brain: Brain) -> None:
        self._anchor = anchor
        self._brain = brain
        self._registration = RigidRegistration(anchor, brain.grid.image(brain.mask))

    def place_all(self, scans: Mapping[Sequence, Scan]) -> dict[Sequence, Placement]:
        """A scan that shows too little in common with the anchor gets a try against each that has been placed."""
        with ThreadPoolExecutor() as pool:
            placements = dict(zip(scans, pool.map(self.place, scans.values()), strict=True))
        for sequence, scan in scans.items():
            if placements[sequence] is Misfit.NO_MATCH:
                placed = [(scans[other], pose) for other, pose in placements.items() if not isinstance(pose, Misfit)]
                placements[sequence] = place_by_partners(scan, placed, self._brain)
        return placements

    def place(self, scan: Scan, least_match: float = _SAME_HEAD) -> Placement:
        """The scan's pose, which is `AT_REST` unless a move beats staying put."""
        if scan.shares_outline(self._anchor):
            return self._place_by_inside(scan)
        registration = self._registration
        fit = registration.fit(scan)
        if fit.match < _SURE:
            fit = max(fit, registration.fit(scan, widely=True), key=lambda attempt: attempt.match)
        if fit.match < _SURELY_UNMIRRORED and _is_mirrored(fit, registration.fit(scan, mirrored=True)):
            return Misfit.MIRRORED
        if fit.match < least_match:
            return Misfit.NO_MATCH
        return fit.pose if fit.gain > _WORTH_MOVING else AT_REST

    def _place_by_inside(self, scan: Scan) -> Placement:
        registration = self._registration
        brain = registration.brain
        centres = brain.off_midline(brain.inner, _QUICK_PATCHES)
        if match(self._anchor.volume, scan.volume, AT_REST, centres) >= _INSIDE_SURE:
            return AT_REST
        fit = registration.refine(scan, AT_REST, brain.inner)
        if fit.match < _INSIDE_SURE:
            searched = registration.refine(scan, registration.fit(scan).pose, brain.inner)
            fit = max(fit, searched, key=lambda attempt: attempt.match)
        if fit.match < _INSIDE_SURE:
            mirrored = registration.refine(scan, registration.fit(scan, mirrored=True).pose, brain.inner)
            if _is_mirrored(fit, mirrored):
                return Misfit.MIRRORED
        if fit.match < _INSIDE_SAME_HEAD:
            return Misfit.NO_MATCH
        distance = brain.distance_mm(fit.pose, AT_REST)
        is_plain_error = any(distance > mm and fit.gain > gain for mm, gain in _PLAIN_ERRORS)
        return fit.pose if is_plain_error and fit.match >= _SAME_HEAD else AT_REST


def place_by_partners(scan: Scan, partners: Iterable[tuple[Scan, np.ndarray]], brain: Brain) -> Placement:
    """The scan's pose by way of the first partner that it matches. Their poses take the brain's points to theirs."""
    for partner, partner_pose in partners:
        found = Aligner(partner, brain.moved(partner_pose)).place(scan, _SAME_HEAD_BY_PARTNER)
        if found is not Misfit.NO_MATCH:
            return found if isinstance(found, Misfit) else found @ partner_pose
    return Misfit.NO_MATCH


def _is_mirrored(plain: Fit, mirrored: Fit) -> bool:
    return mirrored.match > max(_SAME_HEAD, _MIRROR_LEAD * plain.match)
