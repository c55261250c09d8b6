"""Our features beside pyradiomics's: python -m Testing.benchmarks.radiomics_speed CASE

CASE is a BraTS 2018 folder with its mask. Both get the same images, cropped to the brain and already in memory.
"""

import sys
from pathlib import Path

import bratskit
from bratskit.radiomics.features import region_mask
from bratskit.spatial.geometry import Grid, labels_on
from Testing.benchmarks.timing import processor, timed_call
from Testing.support.pyradiomics_reference import reference_extractor
from Testing.support.studies import array


def main(case):
    images = bratskit.prepare(bratskit.load_study(case)).images()
    mask = bratskit.load_mask(next(Path(case).glob("*seg*")))
    grid = Grid.of(images["t1ce"])
    extractor = reference_extractor()
    regions = [grid.image(region_mask(array(labels_on(mask, grid)), name)) for name in ("wt", "tc", "et")]
    theirs = timed_call(lambda: [extractor.execute(images[s], part) for s in ("flair", "t1ce") for part in regions])
    ours = timed_call(lambda: bratskit.study_features(images, mask))
    print(f"{processor()}; 432 features: {ours:.2f} s against pyradiomics's {theirs:.1f} s, {theirs / ours:.0f}x")


if __name__ == "__main__":
    main(sys.argv[1])
