"""Scoring a segmenter on labelled cases, in the form of the papers' tables."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from rich.progress import track

from bratskit.analysis.focus import tumor_focus
from bratskit.analysis.scores import Scores, evaluate
from bratskit.base.errors import BratsError
from bratskit.base.files import staged_folder
from bratskit.formats.tables import write_csv
from bratskit.rendering.overlay import overlay_sheet
from bratskit.segmentation.labels import Label, Region
from bratskit.segmentation.segmenter import Segmenter
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.study.sequences import Sequence
from training.cases import Case
from training.intervals import mean_with_interval

METRICS = [field.name for field in fields(Scores)]
_PLOTTED = {
    "dice": "Dice",
    "lesion_dice": "Lesion-wise Dice",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "hausdorff": "Hausdorff distance (mm)",
    "hd95": "HD95 (mm)",
}
_WORST_SHOWN = 3


@dataclass(frozen=True)
class ScoredCase:
    """A region has no scores where the truth or the sequences do not show it."""

    case: Case
    scores: dict[Region, Scores | None]

    def value(self, metric: str, region: Region) -> float:
        scores = self.scores[region]
        return getattr(scores, metric) if scores else np.nan

    @property
    def mean_dice(self) -> float:
        dices = [scores.dice for scores in self.scores.values() if scores]
        return float(np.mean(dices)) if dices else np.nan

    def row(self) -> dict[str, str | float]:
        values = {f"{metric}_{region.key}": self.value(metric, region) for metric in METRICS for region in Region}
        return {"case": self.case.name, "grade": self.case.grade, **values}


@dataclass(frozen=True)
class Summary:
    """One score of one region over a group of cases. `mean_low` and `mean_high` end the mean's 95% interval."""

    grade: str
    metric: str
    region: str
    n: int
    mean: float
    mean_low: float
    mean_high: float
    sd: float
    median: float
    q25: float
    q75: float


def score_cases(segmenter: Segmenter, cases: list[Case]) -> list[ScoredCase]:
    """Segment each case and score it on its truth's grid, which in a corrected result is the original scan's."""
    scored = []
    for case in track(cases, "Scoring", transient=True):
        try:
            truth = case.truth()
            result = segmenter.segment(case.study())
        except BratsError as error:
            raise BratsError(f"{case.name}: {error}") from error
        scores = evaluate(labels_on(result.labels, Grid.of(truth)), truth)
        if not {Label.EDEMA, Label.UNSPECIFIED} & set(result.segments):
            scores[Region.WHOLE] = None
        scored.append(ScoredCase(case, scores))
    return scored


def known_values(scored: list[ScoredCase], metric: str, region: Region) -> np.ndarray:
    """One score of the cases that have it."""
    values = np.array([case.value(metric, region) for case in scored], float)
    return values[np.isfinite(values)]


def summarise(scored: list[ScoredCase]) -> list[Summary]:
    """Every score, for all cases and for each known grade."""
    groups = {"all": scored}
    for grade in sorted({entry.case.grade for entry in scored} - {""}):
        groups[grade] = [entry for entry in scored if entry.case.grade == grade]
    summaries = []
    for grade, group in groups.items():
        for metric in METRICS:
            for region in Region:
                values = known_values(group, metric, region)
                if values.size:
                    numbers = [*mean_with_interval(values), values.std(), *np.quantile(values, [0.5, 0.25, 0.75])]
                    summaries.append(Summary(grade, metric, region.key, len(values), *np.round(numbers, 4).tolist()))
    return summaries


def _box_plots(scored: list[ScoredCase]) -> Figure:
    figure = Figure(figsize=(12, 8), layout="constrained")
    for axes, (metric, title) in zip(figure.subplots(2, 3).flat, _PLOTTED.items(), strict=True):
        columns = [known_values(scored, metric, region) for region in Region]
        names = [f"{region.key}\nn = {len(column)}" for region, column in zip(Region, columns, strict=True)]
        axes.boxplot(columns, tick_labels=names, showmeans=True)
        axes.set_title(title)
    return figure


def _comparison(segmenter: Segmenter, case: Case) -> Image.Image:
    result = segmenter.segment(case.study())
    truth = case.truth()
    shown = (Sequence.FLAIR, Sequence.T1CE)
    images = {sequence.display_name: image for sequence, image in result.prepared.images().items() if sequence in shown}
    masks = {"truth": truth, "prediction": result.labels}
    sheets = [overlay_sheet(images, mask, tumor_focus(truth), f"{case.name}: {name}") for name, mask in masks.items()]
    return Image.fromarray(np.hstack([np.array(sheet) for sheet in sheets]))


def write_evaluation(segmenter: Segmenter, cases: list[Case], out: Path) -> list[Summary]:
    """Write each case's scores, their summary, box plots, and pictures of the worst cases."""
    scored = score_cases(segmenter, cases)
    summaries = summarise(scored)
    worst = np.argsort([entry.mean_dice for entry in scored])[:_WORST_SHOWN]
    with staged_folder(out) as folder:
        write_csv(folder / "cases.csv", [entry.row() for entry in scored])
        write_csv(folder / "summary.csv", [asdict(summary) for summary in summaries])
        _box_plots(scored).savefig(folder / "box-plots.png", dpi=90)
        for rank, index in enumerate(worst, 1):
            _comparison(segmenter, cases[index]).save(folder / f"worst-{rank}.png")
    return summaries
