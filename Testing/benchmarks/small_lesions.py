"""How many pasted ring-enhancing lesions of 5 to 9 mm are found: python -m Testing.benchmarks.small_lesions CASES"""

import numpy as np

import bratskit
from bratskit import Label, Region
from bratskit.spatial.geometry import labels_on
from Testing.benchmarks.accuracy import segmenter_for
from Testing.benchmarks.cohort import interval, parser_for, rows_of
from Testing.benchmarks.rows import print_row
from Testing.support.small_lesions import is_found, plain_ring, shrunk_tumor, with_small_lesions
from Testing.support.studies import array

DIAMETERS = (5, 6, 7, 8, 9)
KINDS = {"a plain ring": plain_ring, "the case's tumor, shrunk": shrunk_tumor}


def score_case(case, options):
    prepared = bratskit.prepare(case.study())
    truth = array(labels_on(case.truth(), prepared.grid))
    if min(np.count_nonzero(truth == label) for label in (Label.ENHANCING, Label.NECROSIS)) < 200:
        return []
    segmenter = segmenter_for(options.weights, options.model)
    rows = []
    for seed, (kind, make_lesion) in enumerate(KINDS.items()):
        study, boxes = with_small_lesions(prepared, truth, make_lesion, DIAMETERS, seed)
        labels = array(labels_on(segmenter.segment(study).labels, prepared.grid)).copy()
        found = [is_found(labels, box, diameter) for box, diameter in zip(boxes, DIAMETERS, strict=False)]
        for box in boxes:
            labels[box] = 0
        scores = bratskit.evaluate(prepared.grid.image(labels), prepared.grid.image(truth))
        false = {region.key: scores[region].false_lesions for region in (Region.ENHANCING, Region.WHOLE)}
        rows.append({"case": case.name, "kind": kind, "found": found} | false)
    return rows


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--model")
    rows = rows_of(score_case, parser.parse_args())
    print_row("lesion", "cases", "found", *(f"{mm} mm" for mm in DIAMETERS), "false enhancing", "false, any label")
    for kind in KINDS:
        group = [row for row in rows if row["kind"] == kind]
        by_size = [[row["found"][i] for row in group if i < len(row["found"])] for i in range(len(DIAMETERS))]
        print_row(
            kind,
            len(group),
            interval([np.mean(row["found"]) for row in group if row["found"]], ".0%"),
            *(f"{sum(found)} of {len(found)}" for found in by_size),
            *(interval([row[key] for row in group], ".2f") for key in ("enhancing", "whole")),
        )


if __name__ == "__main__":
    main()
