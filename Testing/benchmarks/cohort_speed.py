"""A cohort of 2 and of 200: python -m Testing.benchmarks.cohort_speed [STUDY]

Without a STUDY it takes a small synthetic one. Only the cohort of 2 is segmented. The 200 are copies of a finished
result, so their rows show what the size of a cohort adds to the work on each study.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from bratskit.study.synthetic import synthetic_case
from Testing.benchmarks.rows import print_time
from Testing.benchmarks.timing import processor, timed_process
from Testing.support.cohorts import erase_edema
from Testing.support.studies import write_study

SMALL, LARGE = 2, 200


def row(work, count, *arguments):
    seconds, gigabytes = timed_process("bratskit", *arguments)
    print_time(f"{work}, {count} cases", seconds, gigabytes)


def linked_copies(original, folder, numbers):
    return [shutil.copytree(original, folder / f"{number:03}", copy_function=os.link) for number in numbers]


def time_finished(studies, cohort):
    count = len(studies)
    row("run again, with nothing to do", count, "run", *studies, "-o", cohort)
    row("measure", count, "measure", cohort)
    row("evaluate", count, "evaluate", cohort, cohort)


def main(scratch, given=None):
    if given:
        study = shutil.copytree(given, scratch / "study")
    else:
        study = write_study(synthetic_case(scale=0.7, tumor_radius_mm=11).study.images, scratch / "study")
    studies = linked_copies(study, scratch / "studies", range(LARGE))
    cohort = scratch / "cohort"
    print(processor())
    row("run", SMALL, "run", *studies[:SMALL], "-o", cohort)
    time_finished(studies[:SMALL], cohort)
    linked_copies(cohort / studies[0].name, cohort, range(SMALL, LARGE))
    time_finished(studies, cohort)
    erase_edema(cohort / studies[1].name)
    row("run again, after one edit", LARGE, "run", *studies, "-o", cohort)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:2])
