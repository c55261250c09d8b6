"""Fit and score a survival model, from a BraTS folder or from a feature table and a clinical table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.cli.values import whole_number


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", type=Path, nargs="?", metavar="DATA", help="a BraTS folder with its survival table")
    source.add_argument("--features", type=Path, metavar="CSV", help="a table of `bratskit features`")
    source.add_argument(
        "--public", type=Path, metavar="TABLES", help="refit both shipped models from the public tables"
    )
    parser.add_argument(
        "--clinical", type=Path, metavar="CSV", help="ID, Age, Survival_days; Status and Resection if known"
    )
    parser.add_argument("--recipe", choices=["best", "paper"], default="best")
    parser.add_argument("--repeats", type=whole_number, default=5, help="of the nested cross-validation")
    parser.add_argument(
        "--cases", type=Path, metavar="DATA", help="labelled cases, to compare the expert's mask with ours"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")


def run(arguments: Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from bratskit.base.files import check_writable
    from bratskit.survival.inputs import ImageInputs
    from training.survival import own_cohort, runs
    from training.survival.clinical import read_clinical
    from training.survival.cohort import Cohort
    from training.survival.recipes import BEST, PAPER

    check_writable(arguments.output)
    # The matrices are too small for threads to help, and one thread gives the same model on any machine.
    threadpool_limits(1, "blas")
    if arguments.public:
        fitted = runs.fit_shipped(arguments.public, arguments.repeats)
    else:
        if arguments.features and not arguments.clinical:
            raise BratsError("--features needs --clinical.")
        patients = read_clinical(arguments.clinical or own_cohort.clinical_table_in(arguments.data))
        if arguments.features:
            features, settings = own_cohort.table_features(arguments.features)
        else:
            features, settings = own_cohort.folder_features(arguments.data, patients)
        if arguments.recipe == BEST.name:
            recipe, fields, features = BEST, {}, {name: own_cohort.as_volumes(row) for name, row in features.items()}
        else:
            recipe, fields = PAPER, {"image_inputs": ImageInputs.FEATURES, "feature_settings": settings}
        cohort = Cohort.join(patients, features)
        print(f"{len(cohort)} of the {len(features)} studies have an outcome; {cohort.died.sum()} of them died.")
        fitted = {
            "survival": runs.fit_cohort(
                recipe, cohort, arguments.repeats, f"your own ({recipe.name})", "your cohort", **fields
            )
        }
    runs.write_models(fitted, arguments.output, arguments.cases)
    for name, one in fitted.items():
        print(f"Wrote {arguments.output / name}.json. {one.model.card['accuracy_in_words']}")
