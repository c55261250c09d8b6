"""What the checks of appearance say of right and wrong roles: python -m Testing.benchmarks.roles CASES"""

import sys
from collections import Counter
from pathlib import Path

import bratskit
from training.cases import find_cases

GIVEN = {
    "right": ("flair", "t1", "t1ce", "t2"),
    "T1 and T1ce swapped": ("flair", "t1ce", "t1", "t2"),
    "FLAIR and T2 swapped": ("t2", "t1", "t1ce", "flair"),
    "T2 as FLAIR, and no T2": ("t2", "t1", "t1ce"),
    "T1 twice": ("flair", "t1", "t1", "t2"),
}


def verdict(images, given):
    try:
        warnings = bratskit.prepare(
            bratskit.Study(dict(zip(bratskit.Sequence, map(images.get, given), strict=False)))
        ).warnings
    except bratskit.BratsError:
        return "refused"
    return "warned" if any("Check" in warning for warning in warnings) else "passed"


if __name__ == "__main__":
    counts = {name: Counter() for name in GIVEN}
    for case in find_cases(Path(sys.argv[1])):
        images = case.study().images
        for name, given in GIVEN.items():
            counts[name][verdict(images, given)] += 1
    print(*(f"{name}: {dict(count)}" for name, count in counts.items()), sep="\n")
