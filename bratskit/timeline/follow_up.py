"""Change between exams of one patient, and RANO 2.0's imaging thresholds."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from bratskit.analysis.lesions import Lesion
from bratskit.analysis.measurements import Measurements, measure
from bratskit.analysis.same_head import align_exams
from bratskit.base.choices import DISCLAIMER, Basis, Plane
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam

# Percent change: for progression, then for partial response.
THRESHOLDS = {"sum_of_products_mm2": (25, -50), "volume_ml": (40, -65)}
_SAME_LESION_MM = 5
_UNREVIEWED = (
    "RANO's thresholds are shown only when every mask is marked as reviewed. The networks know only pre-operative "
    "scans, and call a cavity necrosis: relabel it as a cavity first."
)
_IMAGING_ONLY = (
    "These are RANO 2.0's imaging thresholds alone. "
    "Its categories also need steroids, clinical status and confirmation."
)


@dataclass(frozen=True)
class Measured:
    """An exam measured in the baseline's frame. `burden` covers the lesions at the baseline's targets."""

    measurements: Measurements
    burden: dict[str, float]


def compare(baseline: Exam, followup: Exam, nadir: Exam | None = None, plane: Plane | None = None) -> dict[str, Any]:
    """Plain data for JSON. Response is judged against the baseline, and progression against the nadir."""
    results = {"baseline": baseline, **({"nadir": nadir} if nadir else {}), "followup": followup}
    notes = _check_order(results)
    first = baseline.with_choices(plane=plane).measure()
    targets = [first.lesions[number - 1] for number in first.targets]
    exams = {"baseline": _exam(first, targets)}
    for name, result in list(results.items())[1:]:
        aligned = result.moved(align_exams(baseline.anatomy, result.anatomy))
        exams[name] = _exam(aligned.with_choices(plane=first.plane, basis=first.basis).measure(), targets)

    last = exams["followup"]
    earlier = [exam for name, exam in exams.items() if name != "followup"]
    lowest = {key: min(exam.burden[key] for exam in earlier) for key in THRESHOLDS}
    seen = _near(last.measurements.lesions, exams.get("nadir", exams["baseline"]).measurements.lesions)
    new = [last.measurements.lesion_record(number) for number, is_old in enumerate(seen, 1) if not is_old]
    has_begun_to_enhance = first.basis is Basis.FLAIR and _has_measurable_enhancement(followup)
    reviewed = all(result.reviewed for result in results.values())
    is_cut_off = any(result.run.cut_by for result in results.values())
    rano = {
        key: _category(
            key,
            exams["baseline"],
            last,
            lowest[key],
            has_begun_to_enhance or any(lesion["measurable"] for lesion in new),
        )
        for key in THRESHOLDS
    }
    if is_cut_off:
        rano = dict.fromkeys(THRESHOLDS, "not evaluable")
        notes.append("The tumor reaches beyond one of the scans, so its response cannot be judged.")
    if has_begun_to_enhance:
        notes.append("The follow-up has a measurable enhancing lesion, and the baseline had none.")
    return {
        "basis": first.basis,
        "exams": {
            name: exam.measurements.as_json() | {"burden": exam.burden, "reviewed": results[name].reviewed}
            for name, exam in exams.items()
        },
        "volume_change": {key: _change(ml, last.measurements.volumes_ml[key]) for key, ml in first.volumes_ml.items()},
        "from_baseline": {key: _change(exams["baseline"].burden[key], last.burden[key]) for key in THRESHOLDS},
        "from_nadir": {key: _change(lowest[key], last.burden[key]) for key in THRESHOLDS},
        "new_lesions": new,
        "rano": {"by_diameters": rano["sum_of_products_mm2"], "by_volume": rano["volume_ml"]} if reviewed else None,
        "notes": [*notes, _IMAGING_ONLY if reviewed else _UNREVIEWED],
        "notice": DISCLAIMER,
    }


def _check_order(results: dict[str, Exam]) -> list[str]:
    dates = {name: date for name, result in results.items() if (date := result.date)}
    for (early, early_date), (late, late_date) in pairwise(dates.items()):
        if early_date > late_date:
            raise BratsError(f"The exams are in the wrong order: the {early} was scanned after the {late}.")
    return (
        [] if len(dates) == len(results) else ["The exams' order was not checked: only DICOM studies carry their date."]
    )


def _near(lesions: list[Lesion], others: list[Lesion]) -> list[bool]:
    """For each lesion, whether any of the others lay at its place."""
    if not others:
        return [False] * len(lesions)
    tree = KDTree(np.concatenate([other.points() for other in others]), balanced_tree=False, compact_nodes=False)
    samples = (points[:: 1 + len(points) // 5000] for points in (lesion.points() for lesion in lesions))
    return [bool(np.isfinite(tree.query(points, distance_upper_bound=_SAME_LESION_MM)[0]).any()) for points in samples]


def _exam(measurements: Measurements, targets: list[Lesion]) -> Measured:
    # A target may split or shrink below measurable size, and still counts. With none, whatever is measurable does.
    at_targets = (
        _near(measurements.lesions, targets) if targets else [lesion.is_measurable for lesion in measurements.lesions]
    )
    product = sum(lesion.product_mm2 for lesion, counts in zip(measurements.lesions, at_targets, strict=True) if counts)
    volume = measurements.volumes_ml["enhancing" if measurements.basis is Basis.ENHANCING else "whole"]
    return Measured(measurements, {"sum_of_products_mm2": round(product, 1), "volume_ml": volume or 0.0})


def _has_measurable_enhancement(result: Exam) -> bool:
    found = measure(result.labels)
    return found.basis is Basis.ENHANCING and bool(found.targets)


def _change(before: float | None, after: float | None) -> dict[str, float | None] | None:
    if before is None or after is None:
        return None
    return {"before": before, "after": after, "percent": round(100 * (after - before) / before, 1) if before else None}


def _category(key: str, baseline: Measured, last: Measured, lowest: float, has_new_lesion: bool) -> str:
    progression, response = THRESHOLDS[key]
    now, is_measurable = last.burden[key], bool(last.measurements.targets)
    if has_new_lesion or (is_measurable and now >= lowest * (1 + progression / 100) and now > 0):
        return "progression"
    # Without measurable disease at the baseline, stable disease is the best that RANO allows.
    if not baseline.measurements.targets:
        return "stable"
    if not last.measurements.lesions:
        return "complete response"
    return "partial response" if now <= baseline.burden[key] * (1 + response / 100) else "stable"


def describe_comparison(comparison: dict[str, Any]) -> list[str]:
    def change(name: str, unit: str, values: dict[str, Any]) -> str:
        percent = "" if values["percent"] is None else f" ({values['percent']:+.0f}%)"
        return f"{name}: {values['before']:.1f} to {values['after']:.1f} {unit}{percent}"

    lines = [change(key.capitalize(), "mL", values) for key, values in comparison["volume_change"].items() if values]
    for start in ("baseline", "nadir")[: len(comparison["exams"]) - 1]:
        burden = comparison[f"from_{start}"]
        lines.append(change(f"Sum of products, from the {start}", "mm2", burden["sum_of_products_mm2"]))
        lines.append(
            change(f"Volume of the {comparison['basis']} lesions, from the {start}", "mL", burden["volume_ml"])
        )
    measurable = sum(lesion["measurable"] for lesion in comparison["new_lesions"])
    lines.append(f"New lesions: {len(comparison['new_lesions'])}, of which {measurable} measurable")
    if rano := comparison["rano"]:
        lines.append(f"RANO 2.0 thresholds: {rano['by_diameters']} by diameters, {rano['by_volume']} by volume")
    return [*lines, *comparison["notes"]]
