"""Scoring a segmenter on labelled cases, in the form of the papers' tables."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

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
from bratskit.segmentation.labels import Region
from bratskit.segmentation.segmenter import Segmenter
from bratskit.study.sequences import Sequence
from training.cases import Case

Row = dict[str, Any]
METRICS = [field.name for field in fields(Scores)]
_WORST_SHOWN = 3


def score_cases(segmenter: Segmenter, cases: list[Case]) -> list[Row]:
    rows = []
    for case in track(cases, "Scoring", transient=True):
        try:
            results = evaluate(segmenter.segment(case.study()).labels, case.truth())
        except BratsError as error:
            raise BratsError(f"{case.name}: {error}") from error
        scores = {
            f"{metric}_{r.key}": asdict(s)[metric] if s else np.nan for metric in METRICS for r, s in results.items()
        }
        rows.append({"case": case.name, "grade": case.grade} | scores)
    return rows


def summarise(rows: list[Row]) -> list[Row]:
    """For all cases and for each known grade: each score's mean with its 95% interval, spread and quartiles."""
    grades = sorted({row["grade"] for row in rows} - {""})
    summary = []
    for grade, group in {"all": rows, **{g: [row for row in rows if row["grade"] == g] for g in grades}}.items():
        for metric in METRICS:
            for region in Region:
                values = np.array([row[f"{metric}_{region.key}"] for row in group])
                if not len(values := values[np.isfinite(values)]):
                    continue
                means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(1)
                numbers = [
                    values.mean(),
                    *np.quantile(means, [0.025, 0.975]),
                    values.std(),
                    *np.quantile(values, [0.5, 0.25, 0.75]),
                ]
                names = ("mean", "mean_low", "mean_high", "sd", "median", "q25", "q75")
                heading = {"grade": grade, "metric": metric, "region": region.key, "n": len(values)}
                summary.append(heading | dict(zip(names, np.round(numbers, 4).tolist(), strict=True)))
    return summary


def _box_plots(rows: list[Row]) -> Figure:
    figure = Figure(figsize=(16, 4), layout="constrained")
    for axes, metric in zip(figure.subplots(1, len(METRICS)), METRICS, strict=True):
        columns = [np.array([row[f"{metric}_{region.key}"] for row in rows]) for region in Region]
        axes.boxplot(
            [column[np.isfinite(column)] for column in columns], tick_labels=[r.key for r in Region], showmeans=True
        )
        axes.set_title(f"{metric}{' (mm)' * metric.startswith('h')}, n = {len(rows)}")
    return figure


def _comparison(segmenter: Segmenter, case: Case) -> Image.Image:
    result, truth = segmenter.segment(case.study()), case.truth()
    images = {
        s.display_name: image for s, image in result.prepared.images().items() if s in (Sequence.FLAIR, Sequence.T1CE)
    }
    masks = {"truth": truth, "prediction": result.labels}
    sheets = [overlay_sheet(images, mask, tumor_focus(truth), f"{case.name}: {name}") for name, mask in masks.items()]
    return Image.fromarray(np.hstack([np.array(sheet) for sheet in sheets]))


def write_evaluation(segmenter: Segmenter, cases: list[Case], out: Path) -> list[Row]:
    rows = score_cases(segmenter, cases)
    summary = summarise(rows)
    mean_dice = [np.nanmean([row[f"dice_{region.key}"] for region in Region]) for row in rows]
    with staged_folder(out) as folder:
        write_csv(folder / "cases.csv", rows)
        write_csv(folder / "summary.csv", summary)
        _box_plots(rows).savefig(folder / "box-plots.png", dpi=90)
        for rank, index in enumerate(np.argsort(mean_dice)[:_WORST_SHOWN], 1):
            _comparison(segmenter, cases[index]).save(folder / f"worst-{rank}.png")
    return summary
