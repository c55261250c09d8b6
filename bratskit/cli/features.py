"""Write radiomic features, a row for each study or each result of a cohort, with pyradiomics's names and values."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.cli import options
from bratskit.cli.batches import for_each
from bratskit.cli.exams import StudyExams, add_segmentation_option
from bratskit.cli.printing import print_warnings
from bratskit.cli.studies import add_study_options, studies_from
from bratskit.cli.values import positive, whole_number
from bratskit.radiomics.settings import REGIONS, FeatureSettings
from bratskit.study.sequences import Sequence

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam

_DEFAULTS = FeatureSettings()


def add_arguments(parser: ArgumentParser) -> None:
    add_study_options(parser, several=True)
    add_segmentation_option(parser, several=True)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="CSV")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing table")
    parser.add_argument("--sequences", nargs="+", type=Sequence, choices=list(Sequence), default=_DEFAULTS.sequences)
    parser.add_argument("--regions", nargs="+", choices=list(REGIONS), default=_DEFAULTS.regions)
    parser.add_argument("--normalize", action="store_true", help="scale each brain to mean 0 and deviation 100 first")
    binning = parser.add_mutually_exclusive_group()
    binning.add_argument("--bin-width", type=positive, default=_DEFAULTS.bin_width)
    binning.add_argument("--bin-count", type=whole_number)
    binning.add_argument("--params", type=Path, metavar="FILE", help="a pyradiomics parameter file, run by pyradiomics")
    options.add_model_options(parser)


def run(arguments: Namespace) -> int:
    from bratskit.base.files import check_new_file
    from bratskit.cohort.entries import results_or_itself
    from bratskit.formats.feature_table import save_feature_table
    from bratskit.radiomics.features import feature_warnings, settings_record

    settings = FeatureSettings(
        sequences=tuple(dict.fromkeys(arguments.sequences)),
        regions=tuple(dict.fromkeys(arguments.regions)),
        bin_width=arguments.bin_width,
        bin_count=arguments.bin_count,
        normalize=arguments.normalize,
        params=arguments.params,
    )
    arguments.study = [study for location in arguments.study for study in results_or_itself(location)]
    studies = studies_from(arguments)
    check_new_file(arguments.output, arguments.overwrite)

    def compute(exam: "Exam") -> tuple[dict[str, float], list[str]]:
        features = exam.features(settings)
        return features, [*exam.warnings, *feature_warnings(features)]

    rows = []
    for study, outcome in for_each(studies, "Features", StudyExams(arguments, studies).of, compute):
        if outcome:
            features, warnings = outcome
            print_warnings(warnings, f"{study.name}: ")
            rows.append({"study": study.name} | features)
    if rows:
        save_feature_table(arguments.output, rows, settings_record(settings) | {"n4": arguments.n4})
        print(f"Wrote {len(rows)} row(s) of {len(rows[0]) - 1} features to {arguments.output}.")
    return 0 if len(rows) == len(studies) else 1
