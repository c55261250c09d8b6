"""Write radiomic features, a row for each study, with pyradiomics's names and values."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.cli import options
from bratskit.cli.advice import error_line
from bratskit.cli.inputs import MaskedStudy, add_segmentation_option, masked_studies
from bratskit.cli.printing import print_warnings, with_progress
from bratskit.cli.values import positive, whole_number
from bratskit.radiomics.settings import REGIONS, FeatureSettings
from bratskit.study.sequences import Sequence

_DEFAULTS = FeatureSettings()


def add_arguments(parser: ArgumentParser) -> None:
    options.add_study_options(parser, several=True)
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
    from bratskit.base.batch import pipelined
    from bratskit.base.files import check_new_file
    from bratskit.formats.feature_table import save_feature_table
    from bratskit.radiomics.features import feature_warnings, settings_record, study_features

    sequences, regions = [tuple(dict.fromkeys(values)) for values in (arguments.sequences, arguments.regions)]
    settings = FeatureSettings(
        sequences, regions, arguments.bin_width, arguments.bin_count, arguments.normalize, arguments.params
    )
    names = [name for name, _ in options.study_loaders(arguments)]
    check_new_file(arguments.output, arguments.overwrite)

    def read(study: MaskedStudy) -> tuple[object, ...]:
        mask = study.mask
        return study.images(), mask, settings

    outcomes = pipelined(masked_studies(arguments), read, lambda inputs: study_features(*inputs))
    rows = []
    for outcome, name in zip(
        with_progress(outcomes, len(names), "Features") if names[1:] else outcomes, names, strict=True
    ):
        if not isinstance(outcome, BratsError):
            print_warnings(feature_warnings(outcome), f"{name}: ")
            rows.append({"study": name} | outcome)
        elif len(names) == 1:
            raise outcome
        else:
            print(f"error: {name}: {error_line(outcome)}", file=sys.stderr)
    if rows:
        save_feature_table(arguments.output, rows, settings_record(settings) | {"n4": arguments.n4})
        print(f"Wrote {len(rows)} row(s) of {len(rows[0]) - 1} features to {arguments.output}.")
    return int(len(rows) < len(names))
