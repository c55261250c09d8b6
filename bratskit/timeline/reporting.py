"""What a timeline adds to the report of its latest exam."""

from dataclasses import replace
from typing import TYPE_CHECKING

from bratskit.report.blocks import Block, Chart, Facts, Section, Text, Tone
from bratskit.report.course import Course
from bratskit.timeline.baselines import RESECTIONS
from bratskit.timeline.chart import timeline_svg
from bratskit.timeline.pictures import side_by_side
from bratskit.timeline.visits import Visit
from bratskit.timeline.wording import exam_table, findings_of, lesion_table, notes_on, treatment_in_words

if TYPE_CHECKING:
    from bratskit.timeline.timeline import Timeline

_EXAMS_ACROSS_A_PAGE = 5


def course_of(timeline: "Timeline") -> Course:
    sections = (*_course_sections(timeline), *_resection_sections(timeline))
    return replace(course_in_words(timeline), sections=sections)


def course_in_words(timeline: "Timeline") -> Course:
    """Without the sections, whose pictures take most of the time."""
    latest = timeline.latest
    choices = [exam.work.measuring for exam in timeline.exams]
    since_baseline = choices[latest.standing.baseline :]
    return Course(
        compared_with=_compared_with(timeline),
        findings=tuple(findings_of(timeline, latest)),
        impression=str(latest.verdict),
        lesion_numbers=_lesion_numbers(latest),
        new_lesions=tuple(found.number for found in latest.new_lesions),
        named_lesions=latest.verdict.named_lesions,
        is_basis_by_hand=any(chosen.basis for chosen in choices),
        are_targets_by_hand=any(chosen.targets is not None for chosen in since_baseline),
        is_after_surgery=any(visit.standing.start in RESECTIONS for visit in timeline.visits),
    )


def _compared_with(timeline: "Timeline") -> str:
    latest = timeline.latest
    roles = {latest.index - 1: "previous", latest.nadir: "nadir", latest.standing.baseline: "baseline"}
    earlier = [visit for visit in timeline.visits[:-1] if visit.index in roles]
    return ", ".join(f"{visit.name} ({roles[visit.index]})" for visit in earlier)


def _course_sections(timeline: "Timeline") -> list[Section]:
    visits = timeline.visits
    chart = Chart(timeline_svg(timeline), "The tumor's volume, and the sum of the targets' products, by date")
    overview: list[Block] = [chart, exam_table(timeline)]
    if treatment := treatment_in_words(timeline):
        overview.append(Text((" ".join(treatment),)))
    verdicts = Facts(tuple((visit.name, str(visit.verdict)) for visit in visits))
    pages = [visits[start : start + _EXAMS_ACROSS_A_PAGE] for start in range(0, len(visits), _EXAMS_ACROSS_A_PAGE)]
    sections = [
        Section("Timeline", tuple(overview)),
        Section("Verdicts", (verdicts, Text(tuple(notes_on(timeline)), Tone.NOTE))),
        Section("Lesions by date", tuple(lesion_table(page) for page in pages)),
    ]
    if timeline.previous:
        pictures = side_by_side(timeline, timeline.previous, timeline.latest)
        sections.append(Section(f"Change since {timeline.previous.name}", (pictures,)))
    return sections


def _resection_sections(timeline: "Timeline") -> list[Section]:
    return [
        Section(
            f"After surgery: {timeline.visits[index].name}",
            (Text(tuple(resection.findings())), Text(resection.notes, Tone.NOTE)),
        )
        for index, resection in timeline.resections.items()
    ]


def _lesion_numbers(visit: Visit) -> dict[int, int]:
    """An exam lists its lesions kind by kind, in the order in which the visit holds them."""
    basis = visit.as_judged().work.measuring.basis or visit.sighting.survey.basis
    listed = [found for kind in basis.kinds for found in visit.lesions if found.lesion.basis is kind]
    return {own: found.number for own, found in enumerate(listed, 1)}
