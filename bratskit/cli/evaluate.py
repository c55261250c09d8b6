"""Score one mask, or many, against the truth: Dice, sensitivity, specificity, Hausdorff and HD95 (mm)."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bratskit.base.conventions import LabelConvention
from bratskit.base.errors import BratsError
from bratskit.cli.batches import SIDE_BY_SIDE, add_table_options, check_table, for_each, save_table
from bratskit.cli.exams import add_mask_options
from bratskit.cli.options import add_json_option
from bratskit.cli.printing import number, print_json, print_table, print_warnings

if TYPE_CHECKING:
    from bratskit.analysis.scores import Scores
    from bratskit.cohort.scoring import RegionScores


def add_arguments(parser: ArgumentParser) -> None:
    text = "a mask file or a result folder; several; or a folder of them, such as a cohort's"
    parser.add_argument("prediction", type=Path, nargs="+", metavar="PREDICTION", help=text)
    text = "one mask or result; or a folder with a mask, a result or a labelled study of each prediction's name"
    parser.add_argument("truth", type=Path, metavar="TRUTH", help=text)
    add_mask_options(parser)
    text = "as --labels, for TRUTH where it follows another convention"
    parser.add_argument("--truth-labels", type=LabelConvention, choices=list(LabelConvention), help=text)
    add_json_option(parser)
    add_table_options(parser)


def run(arguments: Namespace) -> int:
    from bratskit.cohort.scoring import case_name, is_one_mask

    check_table(arguments)
    first, *others = arguments.prediction
    if others or not is_one_mask(first) or not is_one_mask(arguments.truth):
        return _run_many(arguments)
    results = _scores(first, arguments.truth, arguments)
    save_table(arguments, [_cells(case_name(first), results)])
    if arguments.json:
        print_json(_as_json(results))
    else:
        print_table(["region", *_score_names()], ([region.key, *_numbers(s)] for region, s in results.items()))
    return 0


def _run_many(arguments: Namespace) -> int:
    from bratskit.cohort.scoring import is_one_mask, masks_by_case, mean_scores, the_mask

    predictions = masks_by_case(arguments.prediction)
    truths = masks_by_case([arguments.truth])
    if is_one_mask(arguments.truth) and len(predictions) > 1:
        raise BratsError(f"{arguments.truth} is one mask. For several predictions, give a folder of truths.")
    if not predictions.keys() & truths.keys():
        raise BratsError(f"None of the {len(predictions)} predictions has a mask of its name in {arguments.truth}.")
    is_whole_folder = not any(map(is_one_mask, arguments.prediction))
    if is_whole_folder and (unscored := sorted(truths.keys() - predictions.keys())):
        print_warnings([f"The means leave out the truths that have no prediction: {', '.join(unscored)}."])

    def score(name: str) -> "RegionScores":
        prediction = the_mask(predictions, name, "predictions")
        return _scores(prediction, the_mask(truths, name, "truths"), arguments)

    outcomes = for_each(list(predictions), "Scoring", score, width=SIDE_BY_SIDE)
    scored = {name: results for name, results in outcomes if results}
    means = mean_scores(scored.values())
    save_table(arguments, [_cells(name, results) for name, results in scored.items()])
    if arguments.json:
        cases = [{"study": name, **_as_json(results)} for name, results in scored.items()]
        print_json({"cases": cases, "mean": {region.key: {"n": n, **asdict(s)} for region, (n, s) in means.items()}})
    else:
        rows = [[name, region.key, *_numbers(s)] for name, results in scored.items() for region, s in results.items()]
        rows += [[f"mean of {n}", region.key, *_numbers(s)] for region, (n, s) in means.items()]
        print_table(["study", "region", *_score_names()], rows)
    return 0 if len(scored) == len(predictions) else 1


def _scores(prediction: Path, truth: Path, arguments: Namespace) -> "RegionScores":
    from bratskit.analysis.scores import evaluate
    from bratskit.storage.result_folder import load_mask

    predicted = load_mask(prediction, labels=arguments.labels, mask=arguments.mask)
    return evaluate(predicted, load_mask(truth, labels=arguments.truth_labels or arguments.labels, mask=arguments.mask))


def _score_names() -> list[str]:
    from bratskit.analysis.scores import Scores

    return [field.name for field in fields(Scores)]


def _numbers(scores: "Scores | None") -> list[str]:
    if not scores:
        return ["-"] * len(_score_names())
    return [number(value, 0 if isinstance(value, int) else 4) for value in astuple(scores)]


def _as_json(results: "RegionScores") -> dict[str, Any]:
    return {region.key: scores and asdict(scores) for region, scores in results.items()}


def _cells(study: str, results: "RegionScores") -> dict[str, object]:
    cells: dict[str, object] = {"study": study}
    for region, scores in results.items():
        cells |= {f"{region.key}_{name}": getattr(scores, name, None) for name in _score_names()}
    return cells
