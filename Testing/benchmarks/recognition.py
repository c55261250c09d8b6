"""How often a real series description gets the wrong role from its text alone.

    pip install idc-index-data==25.0.5 pyarrow
    python -m Testing.benchmarks.recognition

The descriptions are those of the Imaging Data Commons. `recognition_labels.json` holds the role that each one states,
by a hash of its text. The roles are model-labelled from that text; no image was seen.
"""

import argparse
import hashlib
import json
import re
from collections import Counter
from importlib.resources import files
from pathlib import Path

from pyarrow import parquet

from bratskit.study.names import read_name

# Of the collections that are not all of the head, only the exams of the head count.
HEADS_ONLY = ["vestibular_schwannoma_mc_rc"]
MIXED = ["cmb_aml", "cmb_crc", "cmb_lca", "cmb_mel", "cmb_mml", "cptac_cm", "cptac_luad", "eay131"]
HEAD = re.compile("brain|head", re.IGNORECASE)


def descriptions(index):
    """How many series bear each description."""
    columns = ["collection_id", "BodyPartExamined", "StudyDescription", "SeriesDescription"]
    filters = [("Modality", "==", "MR"), ("collection_id", "in", HEADS_ONLY + MIXED)]
    return Counter(
        row["SeriesDescription"]
        for row in parquet.read_table(index, columns=columns, filters=filters).to_pylist()
        if row["collection_id"] in HEADS_ONLY or HEAD.search(f"{row['BodyPartExamined']} {row['StudyDescription']}")
        if row["SeriesDescription"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--index", type=Path, help="idc_index.parquet; default: that of idc-index-data")
    counts = descriptions(parser.parse_args().index or files("idc_index_data") / "idc_index.parquet")
    labels = json.loads(Path(__file__).with_name("recognition_labels.json").read_text("utf-8"))
    stated = {digest: role for role, digests in labels.items() for digest in digests.split()}

    faults = {"wrong role": [], "no role, though it states one": []}
    for text in counts:
        truth = stated[hashlib.sha256(text.encode()).hexdigest()[:8]]
        found = read_name(text).sequence or "none"
        if found != truth:
            faults["no role, though it states one" if found == "none" else "wrong role"].append(text)
            print(f"{text!r} ({counts[text]} series): {found}, for {truth}")
    for fault, texts in faults.items():
        series = sum(counts[text] for text in texts)
        print(
            f"{fault}: {series} of {counts.total()} series ({series / counts.total():.1%}), "
            f"{len(texts)} of {len(counts)} distinct descriptions ({len(texts) / len(counts):.1%})"
        )


if __name__ == "__main__":
    main()
