"""What the checks of appearance say of right and wrong roles: python -m Testing.benchmarks.roles CASES"""

import sys
from collections import Counter
from pathlib import Path

import bratskit
from training.cases import find_cases

# For each role, the image that is given in it.
GIVEN = {
    "right": {"flair": "flair", "t1": "t1", "t1ce": "t1ce", "t2": "t2"},
    "T1 and T1ce swapped": {"t1": "t1ce", "t1ce": "t1"},
    "FLAIR and T2 swapped": {"flair": "t2", "t1ce": "t1ce", "t2": "flair"},
    "T2 as FLAIR": {"flair": "t2", "t1ce": "t1ce"},
    "T1 as T2": {"t1ce": "t1ce", "t2": "t1"},
}


def verdict(images):
    try:
        prepared = bratskit.prepare(bratskit.Study(images))
    except bratskit.BratsError:
        return "refused"
    if prepared.left_out:
        return "left out"
    return "warned" if any("Check" in warning for warning in prepared.warnings) else "passed"


if __name__ == "__main__":
    counts = {name: Counter() for name in GIVEN}
    for case in find_cases(Path(sys.argv[1])):
        images = case.study().images
        for name, given in GIVEN.items():
            counts[name][verdict({role: images[actual] for role, actual in given.items()})] += 1
    print(*(f"{name}: {dict(count)}" for name, count in counts.items()), sep="\n")
