"""A timeline in sentences and tables, which the terminal, the panel and the report all show."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bratskit.base.choices import Basis
from bratskit.report.blocks import Table
from bratskit.report.wording import area_words, volume_words
from bratskit.spatial.geometry import plane_axes
from bratskit.timeline.baselines import Start
from bratskit.timeline.numbering import NumberedLesion
from bratskit.timeline.quantities import day_in_words, diameters_in_words
from bratskit.timeline.rules import Change
from bratskit.timeline.verdicts import KIND_NAMES
from bratskit.timeline.visits import Visit

if TYPE_CHECKING:
    from bratskit.timeline.timeline import Timeline

_NEW_LESIONS_NAMED = 5
_LESIONS_LISTED = 20
_NOTABLE_TILT_DEGREES = 10
# A smaller change is within the error of a mask, and gives no rate worth stating.
_NOTABLE_PERCENT = 10
_IMAGING_ONLY = "The categories are RANO 2.0's imaging thresholds alone. Steroids and clinical status also count."


def volume_cell(visit: Visit, kind: Basis) -> str:
    volume_ml = visit.volume_ml(kind)
    return "not shown" if volume_ml is None else volume_words(volume_ml, bool(visit.standing.gap))


def products_cell(visit: Visit, kind: Basis) -> str:
    total = visit.sum_of_products_mm2(kind)
    if visit.standing.gap:
        return "not known"
    return area_words(total) if total is not None and (total or visit.targets) else "no target"


def growth_cell(visit: Visit) -> str:
    return f"{visit.growth.ml_per_month:+.1f} mL" if visit.growth else ""


def name_cell(timeline: "Timeline", visit: Visit) -> str:
    return f"{visit.name} (nadir)" if visit is timeline.nadir and visit.judgements else visit.name


def exam_table(timeline: "Timeline") -> Table:
    """A row for each exam, and for each kind of lesion in a mixed tumor. A column that would be empty is left out."""
    rows = []
    for visit in timeline.visits:
        for kind in visit.basis.kinds:
            growth = growth_cell(visit) if kind is visit.basis.kinds[0] else ""
            sizes = (volume_cell(visit, kind), products_cell(visit, kind), growth)
            rows.append((name_cell(timeline, visit), KIND_NAMES[kind], *sizes, visit.verdict.title))
    headings = ("Exam", "Lesions", "Volume", "Sum of products", "Growth a month", "Verdict")
    filled = [column for column in range(len(headings)) if any(row[column] for row in rows)]
    return Table(tuple(headings[column] for column in filled), tuple(tuple(row[c] for c in filled) for row in rows))


def lesion_table(visits: Sequence[Visit]) -> Table:
    """A row for each lesion, and a column for each visit. Past a score of lesions, the smallest are left out."""
    largest_ml: dict[int, float] = {}
    kinds: dict[int, Basis] = {}
    for found in (found for visit in visits for found in visit.lesions):
        for number in found.numbers:
            largest_ml[number] = max(largest_ml.get(number, 0), found.lesion.volume_ml)
            kinds[number] = found.lesion.basis
    listed = sorted(sorted(largest_ml, key=largest_ml.__getitem__, reverse=True)[:_LESIONS_LISTED])
    is_mixed = len(set(kinds.values())) > 1
    rows = []
    for number in listed:
        name = f"{number} ({KIND_NAMES[kinds[number]]})" if is_mixed else str(number)
        rows.append((name, *(_cell(visit, number, kinds[number]) for visit in visits)))
    if len(largest_ml) > len(listed):
        rows.append((f"{len(largest_ml) - len(listed)} smaller", *("" for _ in visits)))
    return Table(("Lesion", *(visit.name for visit in visits)), tuple(rows))


def _cell(visit: Visit, number: int, kind: Basis) -> str:
    parts = [found for found in visit.lesions if number in found.numbers]
    if not parts:
        return "not seen" if visit.standing.gap or not visit.sighting.survey.shows(kind) else "none"
    if parts[0].number != number:
        return f"merged with {parts[0].number}"
    diameters = " + ".join(diameters_in_words(part.size) for part in parts)
    remarks = {
        "new": parts[0].is_new,
        "target": number in visit.targets,
        "rim only": parts[0].lesion.is_rim_only,
        "by hand": any(part.lesion.set_by_hand for part in parts),
    }
    volume = volume_words(sum(part.lesion.burden_ml for part in parts))
    return ", ".join([diameters, volume, *(remark for remark, applies in remarks.items() if applies)])


def findings_of(timeline: "Timeline", visit: Visit) -> list[str]:
    """What an exam shows against the one before it."""
    previous = timeline.previous_of(visit)
    if not previous:
        return []
    resection = timeline.resections.get(visit.index)
    if resection and resection.shows_resection:
        change = resection.findings()
    else:
        change = [*_change_in_words(previous, visit), *_growth_in_words(visit)]
    is_comparable = not visit.standing.gap and visit.standing.start is not Start.REPLACEMENT
    return [*change, *(new_lesions_in_words(visit) or (["There is no new lesion."] if is_comparable else []))]


def _change_in_words(earlier: Visit, later: Visit) -> list[str]:
    """The volumes against an earlier exam, where both show all of the disease."""
    sentences = []
    for kind in later.basis.kinds:
        before_ml = earlier.volume_ml(kind)
        after_ml = later.volume_ml(kind)
        if before_ml is None or after_ml is None or earlier.standing.gap or later.standing.gap:
            continue
        percent = Change(before_ml, after_ml).percent
        subject = "Enhancing tumor" if kind is Basis.ENHANCING else "The FLAIR abnormality"
        if before_ml == after_ml:
            sentences.append(f"{subject} is unchanged since {earlier.name}, at {volume_words(after_ml)}.")
        else:
            share = "" if percent is None else f" ({percent:+.0f}%)"
            amounts = f"from {volume_words(before_ml)} to {volume_words(after_ml)}{share}"
            sentences.append(f"Since {earlier.name}, {subject[0].lower()}{subject[1:]} has gone {amounts}.")
    return sentences


def _growth_in_words(visit: Visit) -> list[str]:
    growth = visit.growth
    volume_ml = visit.volume_ml(visit.basis.kinds[0])
    if not growth or not volume_ml or not growth.doubling_days:
        return []
    if 100 * (2 ** (growth.days / growth.doubling_days) - 1) < _NOTABLE_PERCENT:
        return []
    if visit.basis is Basis.FLAIR:
        return [f"Its mean diameter grows by {growth.diameter_mm_per_year:.1f} mm a year."]
    return [f"It grows by {growth.ml_per_month:.1f} mL a month, and would double in {growth.doubling_days:.0f} days."]


def new_lesions_in_words(visit: Visit) -> list[str]:
    """One sentence, or none."""
    new = sorted(visit.new_lesions, key=lambda found: (not found.lesion.is_measurable, -found.lesion.volume_ml))
    if not new:
        return []
    named = [_new_lesion(found) for found in new[:_NEW_LESIONS_NAMED]]
    if len(new) > _NEW_LESIONS_NAMED:
        named.append(f"and {len(new) - _NEW_LESIONS_NAMED} smaller")
    opening = "There is a new lesion" if len(new) == 1 else f"There are {len(new)} new lesions"
    return [f"{opening}: {'; '.join(named)}."]


def _new_lesion(found: NumberedLesion) -> str:
    place = f" on the {found.side}" if found.side in ("left", "right") else ""
    size = diameters_in_words(found.size) + ("" if found.lesion.is_measurable else ", not measurable")
    return f"{KIND_NAMES[found.lesion.basis]} lesion {found.number}{place} ({size})"


def treatment_in_words(timeline: "Timeline") -> list[str]:
    treatment = timeline.treatment
    events = [(day, "Surgery") for day in treatment.surgeries]
    events += [(day, "End of radiotherapy") for day in treatment.radiotherapy_ends]
    return [f"{event}: {day_in_words(day)}." for day, event in sorted(events)]


def notes_on(timeline: "Timeline") -> list[str]:
    """What to know before relying on the verdicts."""
    notes = []
    if not all(exam.date for exam in timeline.exams):
        notes.append("The exams' order was not checked: not every one has a date.")
    for visit in timeline.visits:
        choices = visit.exam.work.measuring
        if any(line.plane is not timeline.plane or line.basis not in visit.basis.kinds for line in choices.diameters):
            notes.append(f"Diameters drawn on {visit.name} in another plane or on another basis were not used.")
        if choices.basis and choices.basis is not visit.basis:
            notes.append(f"The basis chosen on {visit.name} gives way to that of an earlier exam.")
        if _has_other_targets(visit):
            notes.append(f"The targets chosen on {visit.name} give way to those of the baseline.")
        if visit.index in timeline.had_blood:
            notes.append(f"On {visit.name}, what is bright before contrast counts as blood, not as enhancement.")
    if any(found.lesion.burden_ml < found.lesion.volume_ml for visit in timeline.visits for found in visit.lesions):
        notes.append("In the timeline, an enhancing lesion's volume leaves out its necrosis.")
    latest = timeline.latest
    if latest.judgements:
        notes += _cautions(timeline, timeline.visits[latest.standing.baseline], latest)
    return [*notes, _IMAGING_ONLY]


def _has_other_targets(visit: Visit) -> bool:
    survey = visit.sighting.survey
    kinds = filter(survey.shows, visit.basis.kinds)
    chosen = [lesion for kind in kinds for lesion in survey.chosen_targets(kind, visit.basis) or ()]
    return any(found.lesion in chosen and found.numbers.isdisjoint(visit.targets) for found in visit.lesions)


def _cautions(timeline: "Timeline", baseline: Visit, latest: Visit) -> list[str]:
    normal = plane_axes(timeline.plane)[:, 2]
    cosine = normal @ latest.sighting.matrix_to(baseline.sighting)[:3, :3] @ normal
    tilt = np.degrees(np.arccos(min(1, cosine)))
    verdict = latest.verdict
    cautions = {
        f"The head is tilted by {tilt:.0f}° against the baseline, which changes diameters but no volume.": (
            tilt > _NOTABLE_TILT_DEGREES
        ),
        f"By volume the category would be {verdict.by_volume}.": verdict.by_volume is not verdict.category,
        "A rim without a measurable nodule is no target unless the reader makes it one.": (
            not baseline.targets and any(found.size.is_rim_only for found in baseline.lesions)
        ),
        "Without a T1ce in both exams, new enhancement was not looked for.": (
            not all(visit.sighting.survey.shows(Basis.ENHANCING) for visit in (baseline, latest))
        ),
    }
    return [caution for caution, applies in cautions.items() if applies]
