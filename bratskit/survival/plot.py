"""The patient's survival curve against the cohort's, as SVG for the report and the panel."""

from typing import Any

from bratskit.survival.estimate_record import LONG_SURVIVAL_DAYS, Estimate

_WIDTH, _HEIGHT = 360, 130
_CURVES = {
    "patient": ("patients like this one", "#0b5cad", "none"),
    "age_alone": ("age alone", "#b45309", "7 4"),
    "cohort": ("whole cohort", "#666666", "2 3"),
}


def _text(x: float, y: float, anchor: str, text: object) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{text}</text>'


def survival_svg(estimate: Estimate | dict[str, Any]) -> str:
    if isinstance(estimate, dict):
        estimate = Estimate.from_json(estimate)
    days = estimate.curves.days
    per_day = _WIDTH / days[-1]
    parts = [
        f'<rect x="-45" y="-12" width="{_WIDTH + 60}" height="{_HEIGHT + 52}" fill="white"/>',
        f'<path d="M0 0V{_HEIGHT}H{_WIDTH}" fill="none" stroke="#555555"/>',
        f'<path d="M{LONG_SURVIVAL_DAYS * per_day:.0f} 0V{_HEIGHT}" stroke="#bbbbbb"/>',
        *(_text(day * per_day, _HEIGHT + 15, "middle", day) for day in range(0, days[-1], LONG_SURVIVAL_DAYS)),
        *(_text(-6, _HEIGHT * (1 - share) + 4, "end", f"{share:.0%}") for share in (0, 0.5, 1)),
        _text(_WIDTH / 2, _HEIGHT + 32, "middle", "share alive, by days from surgery"),
    ]
    for row, (key, (name, colour, dashes)) in enumerate(_CURVES.items()):
        points = zip(days, getattr(estimate.curves, key), strict=True)
        line = "L".join(f"{day * per_day:.1f} {_HEIGHT * (1 - share):.1f}" for day, share in points)
        style = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        parts += [f'<path d="M{line}M200 {15 * row}h28" {style}/>', _text(234, 15 * row + 4, "start", name)]
    size = f'width="{_WIDTH + 60}" height="{_HEIGHT + 52}" viewBox="-45 -12 {_WIDTH + 60} {_HEIGHT + 52}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">{"".join(parts)}</svg>'
    )
