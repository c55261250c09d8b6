"""How often a mask's shape settles its labels: python -m Testing.benchmarks.conventions FOLDER_OF_BRATS_2018_CASES"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from bratskit.base.conventions import LabelConvention
from bratskit.formats.mask_shape import convention_by_shape

RELABELLED = {
    LabelConvention.BRATS_2023: np.uint8([0, 1, 2, 0, 3]),
    LabelConvention.DECATHLON: np.uint8([0, 2, 1, 0, 3]),
}


def main(folder):
    outcomes = Counter()
    for path in sorted(folder.rglob("*_seg.nii.gz")):
        mask = sitk.ReadImage(path, sitk.sitkUInt8)
        for convention, table in RELABELLED.items():
            for step in (1, 5):
                values = table[sitk.GetArrayFromImage(mask)[::step]]
                found = convention_by_shape(values, np.multiply(mask.GetSpacing(), (1, 1, step)))
                outcome = "asked" if not found else "right" if found is convention else "WRONG"
                outcomes[convention.value, f"{step} mm slices", outcome] += 1
    for key, count in sorted(outcomes.items()):
        print(*key, count, sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
