"""Two or three exams against each other, as plain data: a timeline with the reader's own baseline and nadir."""

from itertools import pairwise
from typing import Any

from bratskit.base.choices import DISCLAIMER, Basis, Plane
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.timeline.records import change_record, lesion_record
from bratskit.timeline.rules import Change
from bratskit.timeline.timeline import Timeline
from bratskit.timeline.verdicts import KIND_NAMES
from bratskit.timeline.visits import Visit, judge_visits
from bratskit.timeline.wording import new_lesions_in_words, notes_on


def compare(
    baseline: Exam,
    followup: Exam,
    nadir: Exam | None = None,
    plane: Plane | str | None = None,
    *,
    basis: Basis | str | None = None,
    no_other_surgery: bool | None = None,
) -> dict[str, Any]:
    """Plain data for JSON. Response is judged against the baseline, and progression against the nadir.

    `rano` is None until every mask is reviewed, and across surgery. The options are those of `Timeline`.

    Example:
        >>> checked = exam.marked_reviewed()
        >>> bratskit.compare(checked, checked)["rano"]
        {'by_diameters': 'stable', 'by_volume': 'stable'}
    """
    exams = {"baseline": baseline, **({"nadir": nadir} if nadir else {}), "followup": followup}
    _check_order(exams)
    timeline = Timeline(exams.values(), plane=plane, basis=basis, no_other_surgery=no_other_surgery)
    first = timeline.visits[0]
    last = timeline.latest
    kind = first.basis.kinds[0]
    measured = {visit.index: visit.as_judged().measure() for visit in timeline.visits}

    compared = [v for v in timeline.visits if v in (first, last) or not v.standing.gap]
    is_shown = all(visit.sighting.survey.shows(kind) for visit in compared)
    judgement = judge_visits(compared, kind) if is_shown else None
    outcomes = {
        "sum_of_products_mm2": judgement and judgement.by_diameters,
        "volume_ml": judgement and judgement.by_volume,
    }
    later_ml = measured[last.index].volumes_ml
    return {
        "basis": first.basis,
        "exams": {
            name: measured[visit.index].as_json() | {"burden": _burden(visit, kind), "reviewed": visit.exam.reviewed}
            for name, visit in zip(exams, timeline.visits, strict=True)
        },
        "volume_change": {key: _volume_change(ml, later_ml[key]) for key, ml in measured[0].volumes_ml.items()},
        "from_baseline": {key: outcome and change_record(outcome.from_baseline) for key, outcome in outcomes.items()},
        "from_nadir": {key: outcome and change_record(outcome.from_nadir) for key, outcome in outcomes.items()},
        "new_lesions": [lesion_record(last, found) for found in last.new_lesions],
        "rano": _categories(timeline),
        "verdict": _verdict_in_words(timeline),
        "notes": [*new_lesions_in_words(last), *notes_on(timeline)],
        "notice": DISCLAIMER,
    }


def _check_order(exams: dict[str, Exam]) -> None:
    dates = {name: exam.date for name, exam in exams.items() if exam.date}
    for (early, early_date), (late, late_date) in pairwise(dates.items()):
        if early_date > late_date:
            raise BratsError(f"The exams are in the wrong order: the {early} was scanned after the {late}.")


def _deciding(timeline: Timeline) -> Visit:
    """The follow-up, unless the exam between has taken the place of the baseline that was asked for."""
    return timeline.visits[timeline.latest.standing.baseline] if timeline.latest.standing.baseline else timeline.latest


def _categories(timeline: Timeline) -> dict[str, str] | None:
    verdict = _deciding(timeline).verdict
    if not verdict.category or not all(exam.reviewed for exam in timeline.exams):
        return None
    return {"by_diameters": verdict.category.value, "by_volume": str(verdict.by_volume)}


def _verdict_in_words(timeline: Timeline) -> str:
    visit = _deciding(timeline)
    return str(visit.verdict) if visit is timeline.latest else f"At the nadir: {visit.verdict}"


def _burden(visit: Visit, kind: Basis) -> dict[str, float | None]:
    return {"sum_of_products_mm2": visit.sum_of_products_mm2(kind), "volume_ml": visit.volume_ml(kind)}


def _volume_change(before: float | None, after: float | None) -> dict[str, float | None] | None:
    return None if before is None or after is None else change_record(Change(before, after))


def describe_comparison(comparison: dict[str, Any]) -> list[str]:
    changes = {key.capitalize(): (values, "mL") for key, values in comparison["volume_change"].items()}
    kind = KIND_NAMES[Basis(comparison["basis"]).kinds[0]]
    for start in ("baseline", "nadir")[: len(comparison["exams"]) - 1]:
        burden = comparison[f"from_{start}"]
        changes[f"Sum of products, from the {start}"] = (burden["sum_of_products_mm2"], "mm2")
        changes[f"Volume of the {kind} lesions, from the {start}"] = (burden["volume_ml"], "mL")
    lines = [_change_in_words(name, values, unit) for name, (values, unit) in changes.items() if values]
    measurable = sum(lesion["measurable"] for lesion in comparison["new_lesions"])
    lines.append(f"New lesions: {len(comparison['new_lesions'])}, of which {measurable} measurable")
    if rano := comparison["rano"]:
        lines.append(f"RANO 2.0 thresholds: {rano['by_diameters']} by diameters, {rano['by_volume']} by volume")
    return [*lines, comparison["verdict"], *comparison["notes"]]


def _change_in_words(name: str, values: dict[str, Any], unit: str) -> str:
    percent = "" if values["percent"] is None else f" ({values['percent']:+.0f}%)"
    return f"{name}: {values['before']:.1f} to {values['after']:.1f} {unit}{percent}"
