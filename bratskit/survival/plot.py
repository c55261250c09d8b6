"""The patient's survival curve against the cohort's, as SVG for the report and the panel."""

from dataclasses import dataclass

from bratskit.survival.estimate_record import LONG_SURVIVAL_DAYS, Estimate

# The area inside the axes, and the margins around it, in pixels.
_WIDTH = 325
_HEIGHT = 150
_LEFT = 58
_TOP = 36
_RIGHT = 10
_BOTTOM = 40
# The legend lies above the axes, where no curve can cross it.
_LEGEND_Y = -24
_PATIENT_COLOUR = "#0b5cad"


@dataclass(frozen=True)
class _Line:
    name: str
    shares: list[float]
    style: str
    legend_x: int


def survival_svg(estimate: Estimate) -> str:
    """The three curves, with the patient's chance marked at 300 days."""
    curves = estimate.curves
    per_day = _WIDTH / curves.days[-1]
    lines = [
        _Line("whole cohort", curves.cohort, 'stroke="#666666" stroke-width="1.5" stroke-dasharray="2 3"', 215),
        _Line("age alone", curves.age_alone, 'stroke="#b45309" stroke-width="1.5" stroke-dasharray="7 4"', 118),
        _Line("patients like this one", curves.patient, f'stroke="{_PATIENT_COLOUR}" stroke-width="2.5"', -40),
    ]
    width = _LEFT + _WIDTH + _RIGHT
    height = _TOP + _HEIGHT + _BOTTOM
    parts = [f'<rect x="{-_LEFT}" y="{-_TOP}" width="{width}" height="{height}" fill="white"/>']
    parts += _axes(curves.days[-1], per_day)
    for line in lines:
        points = [f"{day * per_day:.1f} {_y(share):.1f}" for day, share in zip(curves.days, line.shares, strict=True)]
        parts.append(f'<path d="M{"L".join(points)}M{line.legend_x} {_LEGEND_Y}h22" fill="none" {line.style}/>')
        parts.append(_text(line.legend_x + 27, _LEGEND_Y + 4, "start", line.name))
    parts += _mark(LONG_SURVIVAL_DAYS * per_day, estimate)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="{-_LEFT} {-_TOP} {width} {height}" font-family="sans-serif" font-size="11">{"".join(parts)}</svg>'
    )


def _axes(last_day: int, per_day: float) -> list[str]:
    days = range(0, last_day, LONG_SURVIVAL_DAYS)
    return [
        f'<path d="M0 0V{_HEIGHT}H{_WIDTH}" fill="none" stroke="#555555"/>',
        f'<path d="M{LONG_SURVIVAL_DAYS * per_day:.0f} 0V{_HEIGHT}" stroke="#bbbbbb"/>',
        *(_text(day * per_day, _HEIGHT + 15, "middle", str(day)) for day in days),
        *(_text(-6, _y(share) + 4, "end", f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)),
        _text(_WIDTH / 2, _HEIGHT + 32, "middle", "days from surgery"),
        f'<g transform="rotate(-90)">{_text(-_HEIGHT / 2, -44, "middle", "alive")}</g>',
    ]


def _mark(x: float, estimate: Estimate) -> list[str]:
    """A falling curve leaves room above right and below left. The label takes the side away from age alone."""
    y = _y(estimate.probability_long)
    percent = f"{estimate.probability_long:.0%}"
    if estimate.probability_long >= estimate.age_alone.probability_long:
        label = _text(x + 6, y - 5, "start", percent)
    else:
        label = _text(x - 6, min(y + 15, _HEIGHT - 3), "end", percent)
    return [
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{_PATIENT_COLOUR}"/>',
        f'<g fill="{_PATIENT_COLOUR}" font-weight="bold">{label}</g>',
    ]


def _y(share: float) -> float:
    return _HEIGHT * (1 - share)


def _text(x: float, y: float, anchor: str, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{text}</text>'
