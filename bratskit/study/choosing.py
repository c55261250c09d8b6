"""Giving the files or series of one exam their roles."""

from collections.abc import Mapping
from dataclasses import replace

from bratskit.base.errors import BratsError, Choice
from bratskit.study.contrast import split_by_contrast
from bratskit.study.inventory import Candidate, Inventory, Visit, ambiguity, listed, options_of, which_is_which
from bratskit.study.looks import Looks
from bratskit.study.ranking import best
from bratskit.study.sequences import Sequence

# With this many sequences, one more changes the mask too little to be worth a question.
NEARLY_WHOLE = 3
_MOST_VISITS_LISTED = 6


def choose_roles(candidates: list[Candidate], chosen: Mapping[Sequence, Candidate], looks: Looks) -> Inventory:
    """Roles for the sequences that the user has not `chosen`."""
    usable = [candidate for candidate in candidates if candidate.traits.weighting]
    deciding = [candidate for candidate in chosen.values() if candidate.traits.visit] or usable
    visits = {candidate.traits.visit for candidate in deciding if candidate.traits.visit}
    if len(visits) > 1:
        return Inventory(candidates, problem=_mixed_visits(deciding))
    free = [c for c in candidates if c not in chosen.values() and (not visits or c.traits.visit in (None, *visits))]

    weightings = {candidate: candidate.traits.weighting for candidate in free}
    inventory = _by_weighting(candidates, weightings, chosen, looks)
    unknown = [candidate for candidate in free if candidate.traits.is_unknown]
    if inventory.problem or not inventory.missing or not unknown:
        return inventory

    # With more unknown images than gaps, some are of other kinds, which a look cannot rule out.
    if len(unknown) <= len(inventory.missing):
        weightings |= {candidate: looks.weighting(candidate) for candidate in unknown}
        seen = _by_weighting(candidates, weightings, chosen, looks)
        if not seen.problem and all(seen.role_of(candidate) for candidate in unknown):
            seen.warnings.append(_seen_warning(seen, unknown))
            return seen
    return _with_unknown_named(inventory, unknown, is_guided=bool(chosen))


def _by_weighting(
    candidates: list[Candidate],
    weightings: Mapping[Candidate, Sequence | None],
    chosen: Mapping[Sequence, Candidate],
    looks: Looks,
) -> Inventory:
    options = {sequence: [c for c in weightings if weightings[c] is sequence] for sequence in Sequence}
    inventory = Inventory(candidates, dict(chosen))
    if not {Sequence.T1, Sequence.T1CE} <= chosen.keys():
        split = split_by_contrast(options[Sequence.T1], chosen, looks)
        options[Sequence.T1] = split.plain
        options[Sequence.T1CE] = split.enhanced
        inventory.contrast_unknown = split.is_guess
        inventory.ordered_by_time = split.is_ordered
        if split.doubt:
            inventory.warnings.append(split.doubt)

    for sequence in inventory.missing:
        tied = best(options[sequence])
        if len(tied) > 1:
            inventory.problem = inventory.problem or ambiguity(sequence, tied)
        elif tied:
            inventory.roles[sequence] = tied[0]
            faults = [other.fault for other in options[sequence] if other is not tied[0] and other.fault]
            inventory.warnings += [f"{fault} Another {sequence.display_name} was used." for fault in faults]
    if Sequence.T1CE not in chosen and not inventory.contrast_unknown and _is_unconfirmed_t1ce(inventory):
        inventory.warnings.append("No name or header says that the T1ce has contrast. Check that it does.")
    return inventory


def _is_unconfirmed_t1ce(inventory: Inventory) -> bool:
    t1ce = inventory.roles.get(Sequence.T1CE)
    return bool(t1ce and t1ce.traits.weighting and not t1ce.traits.says_contrast and not t1ce.traits.has_contrast_tag)


def _seen_warning(inventory: Inventory, unknown: list[Candidate]) -> str:
    roles = [sequence.display_name for sequence in Sequence if inventory.roles.get(sequence) in unknown]
    return f"Recognised by appearance alone, since no name or header told: {', '.join(roles)}. Check before use."


def _with_unknown_named(inventory: Inventory, unknown: list[Candidate], is_guided: bool) -> Inventory:
    """An image that went unrecognised may be a sequence that the study seems to lack."""
    if len(inventory.roles) >= NEARLY_WHOLE or is_guided:
        lacking = " or the ".join(sequence.display_name for sequence in inventory.missing)
        warning = f"{len(unknown)} image(s) went unrecognised and unused, and may include the {lacking}."
        return replace(inventory, warnings=[*inventory.warnings, warning])
    choices = which_is_which(inventory.missing, unknown)
    choices += [Choice(s.value, "go on without them", (found.option,)) for s, found in inventory.roles.items()]
    message = f"Some sequences were not found, and these images were not recognised: {listed(unknown)}."
    return replace(inventory, problem=BratsError(message, *choices))


def _mixed_visits(mixed: list[Candidate]) -> BratsError:
    by_visit: dict[Visit, list[Candidate]] = {}
    for candidate in mixed:
        if candidate.traits.visit:
            by_visit.setdefault(candidate.traits.visit, []).append(candidate)
    patients = len({visit.patient for visit in by_visit})
    what = f"{patients} different patients" if patients > 1 else f"{len(by_visit)} exams of different days"
    groups = "; ".join(listed(group) for group in list(by_visit.values())[:_MOST_VISITS_LISTED])
    t1s = [candidate for candidate in mixed if candidate.traits.weighting is Sequence.T1]
    likely = [t1 for t1 in t1s if t1.traits.says_contrast is not False]
    return BratsError(
        f"The images belong to {what} ({groups}), which are never mixed. Give the images of one exam.",
        Choice(Sequence.T1CE.value, "pick an exam by its T1ce", options_of(likely)),
    )
