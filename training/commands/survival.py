"""Fit and score a survival model, from a BraTS folder or from a feature table and a clinical table."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import Estimator
from bratskit.base.errors import BratsError, Choice
from bratskit.cli.values import whole_number
from training.survival.column_choices import ColumnChoices, TimeUnit
from training.survival.recipe_names import RecipeName

if TYPE_CHECKING:
    from training.survival.outputs import Fitted

_OWN_STEM = "survival"
_SHIPPED_STEMS = [f"survival-{estimator}" for estimator in (Estimator.POOLED, Estimator.PAPER)]


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", type=Path, nargs="?", metavar="DATA", help="a BraTS folder with its survival table")
    source.add_argument("--features", type=Path, metavar="TABLE", help="a table of `bratskit features`")
    source.add_argument("--public", type=Path, metavar="TABLES", help="refit both shipped models from public tables")
    parser.add_argument("--clinical", type=Path, metavar="TABLE", help=".csv or .xlsx, with ID, Age and Survival_days")
    parser.add_argument(
        "--recipe",
        type=RecipeName,
        choices=list(RecipeName),
        default=RecipeName.BEST,
        help="best: all radiomics, shrunken (the default); volumes: only those; paper: selected, as in Baid et al.",
    )
    parser.add_argument("--repeats", type=whole_number, default=5, help="of the nested cross-validation")
    parser.add_argument(
        "--cases", type=Path, metavar="DATA", help="labelled cases, to measure how much the mask matters"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    parser.add_argument("--overwrite", action="store_true", help="replace a model that is in OUT")
    _add_column_options(parser)


def _add_column_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the clinical table", "Needed only where the headings leave a doubt.")
    for role in ("id", "age", "time", "status", "resection", "mgmt", "idh"):
        group.add_argument(f"--{role}-column", metavar="COLUMN")
    group.add_argument("--time-unit", type=TimeUnit, choices=list(TimeUnit))
    status = group.add_mutually_exclusive_group()
    status.add_argument("--dead-value", metavar="VALUE", help="the status that means death")
    status.add_argument("--all-died", action="store_true", help="no patient is censored")
    group.add_argument("--covariates", nargs="*", metavar="COLUMN", help="exactly these further columns, or none")
    group.add_argument("--ignore", nargs="+", action="extend", metavar="COLUMN", help="columns to leave out")
    group.add_argument("--sheet", help="of a workbook")


def run(arguments: Namespace) -> None:
    """Fit, score and write."""
    from threadpoolctl import threadpool_limits

    from bratskit.base.files import check_new_file
    from training.cases import find_cases
    from training.survival import shipped
    from training.survival.outputs import output_paths, write_models

    stems = _SHIPPED_STEMS if arguments.public else [_OWN_STEM]
    for stem in stems:
        for path in output_paths(arguments.output, stem):
            check_new_file(path, arguments.overwrite)
    cases = find_cases(arguments.cases) if arguments.cases else []
    # The matrices are too small for threads to help, and one thread gives the same model on any machine.
    threadpool_limits(1, "blas")
    if arguments.public:
        pooled = shipped.fit_pooled(arguments.public, arguments.repeats)
        paper = shipped.fit_paper(arguments.public, arguments.repeats, {case.patient for case in cases})
        models = [pooled, paper]
    else:
        models = [_fit_own(arguments)]
    fitted = dict(zip(stems, models, strict=True))
    write_models(fitted, arguments.output, cases)
    for stem, one in fitted.items():
        model, *others = output_paths(arguments.output, stem)
        print(f"Wrote {model}, with {', '.join(path.name for path in others)}.", one.card.accuracy_in_words, sep="\n")


def _fit_own(arguments: Namespace) -> "Fitted":
    from training.survival import own_features, own_model
    from training.survival.clinical import read_clinical

    if arguments.features and not arguments.clinical:
        raise BratsError("A feature table needs a clinical table.", Choice("clinical", "name it"))
    choices = ColumnChoices(**{field.name: getattr(arguments, field.name) for field in fields(ColumnChoices)})
    table = arguments.clinical or own_features.clinical_table_in(arguments.data)
    clinical = read_clinical(table, choices, age_only=arguments.recipe is RecipeName.PAPER)
    if arguments.features:
        features = own_features.table_features(arguments.features)
    else:
        features = own_features.folder_features(arguments.data, clinical.records)
    cohort = own_model.own_cohort(clinical, features, arguments.recipe)
    print(*own_model.account(clinical, features, cohort), sep="\n", flush=True)
    return own_model.fit_own(cohort, clinical, features, arguments.recipe, arguments.repeats)
