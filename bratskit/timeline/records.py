"""A timeline as plain data, for JSON and for spreadsheets."""

from typing import TYPE_CHECKING, Any

from bratskit.base.choices import DISCLAIMER
from bratskit.base.records import to_plain
from bratskit.timeline.numbering import NumberedLesion
from bratskit.timeline.rules import Change, Judgement
from bratskit.timeline.visits import Visit
from bratskit.timeline.wording import notes_on

if TYPE_CHECKING:
    from bratskit.timeline.timeline import Timeline

_COLUMNS = ("basis", "side", "long_diameter_mm", "perpendicular_diameter_mm", "product_mm2", "volume_ml")
_FLAGS = ("measurable", "rim_only", "target", "new")


def timeline_record(timeline: "Timeline") -> dict[str, Any]:
    """Exams are numbered from 1."""
    return {
        "plane": timeline.plane,
        "treatment": to_plain(timeline.treatment),
        "exams": [_visit_record(visit, timeline) for visit in timeline.visits],
        "notes": notes_on(timeline),
        "notice": DISCLAIMER,
    }


def lesion_rows(timeline: "Timeline") -> list[dict[str, object]]:
    """A row for each lesion on each exam."""
    rows = []
    for visit in timeline.visits:
        for found in visit.lesions:
            record = lesion_record(visit, found)
            row = {"exam": visit.index + 1, "date": to_plain(visit.exam.date), "lesion": found.number}
            row["merged_with"] = " ".join(map(str, record["merged_with"]))
            rows.append(row | {column: record[column] for column in (*_COLUMNS, *_FLAGS)})
    return rows


def lesion_record(visit: Visit, found: NumberedLesion) -> dict[str, Any]:
    return {
        "number": found.number,
        "merged_with": sorted(found.numbers - {found.number}),
        **found.lesion.as_json(visit.exam.run.segments),
        "side": found.side,
        "target": not found.numbers.isdisjoint(visit.targets),
        "new": found.is_new,
    }


def change_record(change: Change) -> dict[str, float | None]:
    return {"before": change.before, "after": change.after, "percent": change.percent}


def _visit_record(visit: Visit, timeline: "Timeline") -> dict[str, Any]:
    verdict = visit.verdict
    kind = visit.basis.kinds[0]
    resection = timeline.resections.get(visit.index)
    return {
        "exam": visit.index + 1,
        "date": to_plain(visit.exam.date),
        "reviewed": visit.sighting.is_reviewed,
        "basis": visit.basis,
        "baseline": visit.standing.baseline + 1,
        "baseline_because": visit.standing.start,
        "nadir": None if visit.nadir is None else visit.nadir + 1,
        "category": verdict.category,
        "category_by_volume": verdict.by_volume,
        "confirmation": verdict.confirmation,
        "reason": verdict.reason,
        "sum_of_products_mm2": visit.sum_of_products_mm2(kind),
        "volume_ml": visit.volume_ml(kind),
        "volumes_ml": visit.sighting.survey.volumes_ml,
        "changes": {judgement.kind: _changes_record(judgement) for judgement in visit.judgements},
        "growth": to_plain(visit.growth),
        "targets": sorted(visit.targets),
        "new_lesions": sorted({found.number for found in visit.new_lesions}),
        "lesions": [lesion_record(visit, found) for found in visit.lesions],
        "resection": resection.as_json() if resection else None,
    }


def _changes_record(judgement: Judgement) -> dict[str, Any]:
    outcomes = {"sum_of_products_mm2": judgement.by_diameters, "volume_ml": judgement.by_volume}
    return {
        "from_baseline": {key: change_record(outcome.from_baseline) for key, outcome in outcomes.items()},
        "from_nadir": {key: change_record(outcome.from_nadir) for key, outcome in outcomes.items()},
    }
