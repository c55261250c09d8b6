"""A model's card: what it was fitted on and how it scored, as a record and as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bratskit.base.choices import DISCLAIMER
from bratskit.survival.model import SurvivalModel
from training.survival.mask_shift import MaskShift
from training.survival.paper_split import SplitScore
from training.survival.scoring import Scores

_ROWS = {
    "auc": "AUC at 300 days",
    "age_auc": "AUC of age alone",
    "cox_auc": "AUC of a Cox model",
    "auc_over_age": "AUC, less that of age alone",
    "c_index": "C-index",
    "age_c_index": "C-index of age alone",
    "cox_c_index": "C-index of a Cox model",
    "c_index_over_age": "C-index, less that of age alone",
    "sensitivity": "sensitivity: short survivors called short",
    "age_sensitivity": "sensitivity of age alone",
    "specificity": "specificity: long survivors called long",
    "age_specificity": "specificity of age alone",
    "accuracy": "accuracy",
    "age_accuracy": "accuracy of age alone",
    "majority_accuracy": "accuracy of the commoner category",
    "three_class_accuracy": "accuracy on BraTS's three classes",
    "age_three_class_accuracy": "the same for age alone",
    "brier": "Brier score",
    "age_brier": "Brier score of age alone",
    "interval_coverage": "coverage of the 80% interval",
}
_METHOD = (
    "Cross-validation is nested and five-fold, with {repeats} repeat(s). Brackets hold 95% intervals from resampling "
    "patients. A patient censored before 300 days is neither short nor long. The Cox model is a ridge regression on "
    "the MLPs' own scaled inputs."
)


@dataclass(frozen=True)
class ScoreTable:
    """A section of the card: some words on how it was scored, then a column for each set of patients."""

    title: str
    words: str
    columns: dict[str, Scores]


@dataclass(frozen=True)
class Card:
    """`accuracy_in_words` goes with every estimate. `assumes` says whom the model is for, if not any glioblastoma."""

    name: str
    cohorts: str
    n: int
    deaths: int
    repeats: int
    accuracy_in_words: str
    tables: list[ScoreTable]
    assumes: str | None = None
    column_uses: dict[str, str] = field(default_factory=dict)
    paper_split: dict[str, SplitScore] = field(default_factory=dict)
    mask_shift: MaskShift | None = None


def accuracy_in_words(scores: Scores, who: str, limits: str = "It has not been tested at another hospital") -> str:
    """For a clinician. `who` follows the number of patients, and `limits` is a sentence without its full stop."""
    figures = {name: figure.value for name, figure in scores.figures.items()}
    gain = scores.figures["auc_over_age"]
    verdict = "against" if gain.low > 0 else "which is not shown to be better than"
    return (
        f"In {scores.n} {who}, its AUC was {figures['auc']:.2f}, {verdict} {figures['age_auc']:.2f} for age alone "
        f"(0.5 is a coin toss). It gave a chance under a half to {figures['sensitivity']:.0%} of those who died within "
        f"300 days (sensitivity), and a higher one to {figures['specificity']:.0%} of those who lived longer "
        f"(specificity). {limits}. It cannot say how long one person will live."
    )


def card_text(card: Card, model: SurvivalModel) -> str:
    """The card as Markdown. It lists every input."""
    inputs = ", ".join(f"`{name}`" for name in model.scorer.inputs)
    parts = [
        f"# Survival model: {card.name}",
        f"{DISCLAIMER} Written by `python -m training survival`.",
        f"**Fitted on** {card.n} patients, of whom {card.deaths} died: {card.cohorts}.",
        card.accuracy_in_words,
        _METHOD.format(repeats=card.repeats),
    ]
    for table in card.tables:
        parts += [f"## {table.title}", table.words, _score_table(table.columns)]
    if card.paper_split:
        rows = [[name, part.n, part.accuracy, part.relative_error] for name, part in card.paper_split.items()]
        parts += ["## The paper's single split", _markdown_table(["subset", "n", "accuracy", "relative error"], rows)]
    if card.mask_shift:
        parts += ["## The reference mask against the network's", _shift_words(card.mask_shift)]
    if card.column_uses:
        rows = [[column, use] for column, use in card.column_uses.items()]
        parts += ["## The clinical table", _markdown_table(["column", "use"], rows)]
    parts += ["## Inputs", f"The {len(model.scorer.networks)} averaged MLPs take {inputs}."]
    return "\n\n".join(parts) + "\n"


def _score_table(columns: dict[str, Scores]) -> str:
    rows = [["patients (short, long)", *(f"{each.n} ({each.short}, {each.long})" for each in columns.values())]]
    for key, name in _ROWS.items():
        rows.append([name, *("{:.3f} ({:.3f} to {:.3f})".format(*each.figures[key]) for each in columns.values())])
    quarters = [
        ", ".join(f"{predicted:.2f}/{observed:.2f}" for predicted, observed in each.calibration)
        for each in columns.values()
    ]
    rows.append(["calibration by quarter, predicted/observed", *quarters])
    return _markdown_table(["", *columns], rows)


def _shift_words(shift: MaskShift) -> str:
    return (
        f"In {shift.n} labelled cases, at age 60, the chance of 300 days or more moved by a median of "
        f"{shift.median:.3f} and at most {shift.largest:.3f} when the default network's mask replaced the reference. "
        f"Its mean change was {shift.mean_rise:+.3f}. The category changed in {shift.changed}, and {shift.refused} "
        "more got no estimate from one mask or both. "
        f"By their names, {shift.fitted_on} of these cases were among the patients that this model was fitted on."
    )


def _markdown_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    lines = []
    for row in (header, ["---"] * len(header), *rows):
        cells = [str(cell).replace("|", r"\|").replace("<", r"\<") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
