"""How often one image, seen alone, is clearly recognised by its appearance.

python -m Testing.benchmarks.looks FOLDER_OF_CASES...
"""

import sys
from collections import Counter
from pathlib import Path

from bratskit.preprocessing.recognition import appearance_of
from bratskit.study.loading import take_inventory
from bratskit.study.looks import Looks
from bratskit.study.sequences import Sequence


def verdict(found, truth):
    if found is None:
        return "unclear"
    return "right" if found == truth else "wrong"


def main():
    counts = Counter()
    for case in (case for folder in sys.argv[1:] for case in sorted(Path(folder).iterdir()) if case.is_dir()):
        looks = Looks(appearance_of)
        with take_inventory(case, {}) as inventory:
            for sequence, candidate in inventory.roles.items():
                weighting = candidate.traits.weighting
                counts["weighting", verdict(looks.weighting(candidate), weighting)] += 1
                if weighting is Sequence.T1:
                    found = verdict(looks.shows_contrast(candidate), sequence is Sequence.T1CE)
                    counts[f"contrast of a {sequence.display_name}", found] += 1
    for (question, answer), count in sorted(counts.items()):
        print(f"{question}: {count} {answer}")


if __name__ == "__main__":
    main()
