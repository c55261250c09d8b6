"""The course of volume and of the sum of products, as SVG for the report and the panel."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from bratskit.base.choices import Basis
from bratskit.timeline.rules import RESPONSES, Category
from bratskit.timeline.verdicts import KIND_NAMES
from bratskit.timeline.visits import Visit

if TYPE_CHECKING:
    from bratskit.timeline.timeline import Timeline

# In pixels.
_WIDTH = 400
_LEFT = 46
_RIGHT = 34
_PLOT_HEIGHT = 80
_PLOT_STEP = 116
_TOP = 42
_LEGEND_HEIGHT = 26
_DATE_WIDTH = 66
_LINE = "#0b5cad"
_PROGRESSION = "#c2410c"
_RESPONSE = "#15803d"
_EVENT = "#6b21a8"


def timeline_svg(timeline: "Timeline") -> str:
    """Two plots for each kind of lesion, over one axis of time. No line crosses a change of baseline."""
    visits = timeline.visits
    is_dated = all(visit.exam.date for visit in visits)
    times = [visit.exam.date.toordinal() if is_dated and visit.exam.date else visit.index for visit in visits]
    span = max(1, times[-1] - times[0])

    def x_of(time: int) -> float:
        return _LEFT + 10 + (time - times[0]) / span * (_WIDTH - _LEFT - _RIGHT - 10)

    xs = [x_of(time) for time in times]
    plots = _plots(visits)
    bottom = _TOP + (len(plots) - 1) * _PLOT_STEP + _PLOT_HEIGHT
    height = bottom + 16 + _LEGEND_HEIGHT
    parts = [f'<rect width="{_WIDTH}" height="{height}" fill="white"/>']
    events = {"Surgery": timeline.treatment.surgeries, "End of radiotherapy": timeline.treatment.radiotherapy_ends}
    for row, (name, days) in enumerate(events.items()):
        for x in (x_of(day.toordinal()) for day in days if times[0] <= day.toordinal() <= times[-1]):
            parts += _event(name, x, 10 + 12 * row, len(plots))
    for row, (title, values) in enumerate(plots.items()):
        parts += _plot(title, _TOP + row * _PLOT_STEP, xs, values, visits)
    parts += _dates(xs, visits, bottom + 16)
    parts += _legend(height - 8, visits)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" viewBox="0 0 {_WIDTH} {height}" '
        f'font-family="sans-serif" font-size="10">{"".join(parts)}</svg>'
    )


def _plots(visits: Sequence[Visit]) -> dict[str, list[float | None]]:
    """The values under each title. An exam that does not show all of the disease has none."""

    def values(measure: Callable[[Visit, Basis], float | None], kind: Basis) -> list[float | None]:
        return [None if visit.standing.gap else measure(visit, kind) for visit in visits]

    plots = {}
    for kind in dict.fromkeys(kind for visit in visits for kind in visit.basis.kinds):
        plots[f"Volume of the {KIND_NAMES[kind]} lesions (mL)"] = values(Visit.volume_ml, kind)
        sums = values(Visit.sum_of_products_mm2, kind)
        if any(sums):
            plots[f"Sum of the {KIND_NAMES[kind]} targets' products (mm²)"] = sums
    return plots


def _plot(title: str, top: int, xs: list[float], values: list[float | None], visits: Sequence[Visit]) -> list[str]:
    step = _round_step(max(value or 0 for value in values) / 4)

    def y_of(value: float) -> float:
        return top + _PLOT_HEIGHT * (1 - value / (4 * step))

    parts = [_text(4, top - 9, "start", title, 'font-weight="bold"')]
    for tick in (step * count for count in range(5)):
        parts.append(f'<path d="M{_LEFT} {y_of(tick):.1f}H{_WIDTH - _RIGHT + 10}" stroke="#dddddd"/>')
        parts.append(_text(_LEFT - 5, y_of(tick) + 3, "end", f"{tick:g}"))
    points = [(x, y_of(v), visit) for x, v, visit in zip(xs, values, visits, strict=True) if v is not None]
    for (x0, y0, _), (x1, y1, visit) in pairwise(points):
        if not visit.standing.start:
            parts.append(f'<path d="M{x0:.1f} {y0:.1f}L{x1:.1f} {y1:.1f}" stroke="{_LINE}" stroke-width="1.5"/>')
    return [*parts, *(_marker(x, y, visit.verdict.category, bool(visit.standing.start)) for x, y, visit in points)]


def _round_step(least: float) -> float:
    """The smallest of 1, 2, 2.5 and 5 times a power of ten that reaches this."""
    if least <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 2.5, 5, 10) if factor * power >= least)


def _marker(x: float, y: float, category: Category | None, is_baseline: bool = False) -> str:
    """Each has its own shape, for a page that is printed in grey."""
    if category is Category.PROGRESSION:
        return f'<path d="M{x:.1f} {y - 5:.1f}l5 9h-10z" fill="{_PROGRESSION}"/>'
    if category in RESPONSES:
        return f'<path d="M{x:.1f} {y + 5:.1f}l5 -9h-10z" fill="{_RESPONSE}"/>'
    fill = "white" if is_baseline else _LINE
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{fill}" stroke="{_LINE}" stroke-width="1.5"/>'


def _event(name: str, x: float, y: float, plot_count: int) -> list[str]:
    lines = "".join(f"M{x:.1f} {_TOP + row * _PLOT_STEP}v{_PLOT_HEIGHT}" for row in range(plot_count))
    anchor = "start" if x < _WIDTH / 2 else "end"
    return [
        f'<path d="{lines}M{x:.1f} {y - 8}v10" stroke="{_EVENT}" stroke-dasharray="3 2"/>',
        _text(x + 3 if anchor == "start" else x - 3, y, anchor, name, f'fill="{_EVENT}"'),
    ]


def _dates(xs: list[float], visits: Sequence[Visit], y: float) -> list[str]:
    """As many as have room, from the latest back."""
    parts = []
    taken_from = math.inf
    for x, visit in reversed(list(zip(xs, visits, strict=True))):
        parts.append(f'<path d="M{x:.1f} {y - 16}v5" stroke="#555555"/>')
        if x + _DATE_WIDTH <= taken_from:
            parts.append(_text(x, y, "middle", visit.name))
            taken_from = x
    return parts


def _legend(y: float, visits: Sequence[Visit]) -> list[str]:
    """Of the markers that are used."""
    entries = {
        "baseline": (None, True),
        "response": (Category.PARTIAL_RESPONSE, False),
        "progression": (Category.PROGRESSION, False),
        "other": (None, False),
    }
    used = {_marker(0, 0, v.verdict.category, bool(v.standing.start)) for v in visits if not v.standing.gap}
    shown = {name: entry for name, entry in entries.items() if _marker(0, 0, *entry) in used}
    parts = []
    for index, (name, (category, is_baseline)) in enumerate(shown.items()):
        x = _LEFT + 10 + 95 * index
        parts += [_marker(x, y - 3, category, is_baseline), _text(x + 9, y, "start", name)]
    return parts


def _text(x: float, y: float, anchor: str, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{text}</text>'
