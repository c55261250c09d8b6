"""The warnings about what a prepared study lacks."""

from collections.abc import Mapping

from bratskit.preprocessing.prepared import PreparedStudy
from bratskit.study.sequences import Sequence
from bratskit.study.study import Study

_WELL_COVERED = 0.9
_THICK_SLICE_MM = 7


def absences(study: Study, left_out: Mapping[Sequence, str]) -> list[str]:
    """A warning for each sequence that the result must do without."""
    # The place of a T1 that was left out may have been taken by a T1ce without contrast.
    warnings = [f"The {s.display_name} was left out: it {why}." for s, why in left_out.items() if s in study.images]
    for sequence in study.missing:
        name = sequence.display_name
        consequence = _consequence_of_missing(sequence, study)
        if sequence in left_out:
            warnings.append(f"The {name} was left out: it {left_out[sequence]}. Without it, {consequence}.")
        else:
            warnings.append(f"There is no {name}: {consequence}.")
    return warnings


def _consequence_of_missing(sequence: Sequence, study: Study) -> str:
    if sequence is Sequence.T1CE:
        return "the tumor is one segment, and its parts are not measured"
    if sequence is Sequence.FLAIR and Sequence.T2 in study.images:
        return "the edema is less reliable"
    if sequence is Sequence.FLAIR:
        return "the edema is not outlined, and the core is less reliable"
    return "the result is a little less accurate"


def limits(prepared: PreparedStudy) -> list[str]:
    """A warning for each sequence that shows little of the brain, or shows it coarsely."""
    warnings = []
    for sequence, view in prepared.views.items():
        name = sequence.display_name
        if (share := prepared.covered_share(sequence)) < _WELL_COVERED:
            warnings.append(f"The {name} covers only {share:.0%} of the brain.")
        if (thickness := view.spacing.max()) > _THICK_SLICE_MM + 0.05:
            warnings.append(f"The {name}'s slices are {thickness:.1f} mm apart: small lesions may be missed.")
    return warnings
