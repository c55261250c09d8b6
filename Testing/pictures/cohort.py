"""The picture of a cohort's page, from synthetic studies: python -m Testing.pictures.cohort"""

import tempfile
from pathlib import Path

from PIL import Image

import bratskit
from bratskit.storage.result_saving import save_work
from bratskit.study.synthetic import synthetic_case
from Testing.support.browser import browse
from Testing.support.data import REPOSITORY
from Testing.support.studies import write_study

PICTURE = REPOSITORY / "docs" / "pictures" / "cohort.png"


def write_studies(folder):
    """A plain tumor, a small one, one without its T1ce, and a folder that holds no images."""
    write_study(synthetic_case(0).study.images, folder / "P001")
    write_study(synthetic_case(1, tumor_radius_mm=4, tumor_centre=(-0.4, 0.3, 0.3)).study.images, folder / "P002")
    images = synthetic_case(2, tumor_centre=(-0.45, -0.3, 0)).study.images
    write_study({sequence: images[sequence] for sequence in ("flair", "t2")}, folder / "P003")
    (folder / "P004").mkdir()
    return sorted(folder.iterdir())


def main(scratch):
    cohort = scratch / "cohort"
    bratskit.run_cohort(write_studies(scratch / "studies"), cohort)
    save_work(bratskit.load_result(cohort / "P001").marked_reviewed(), cohort / "P001")
    bratskit.run_cohort([], cohort)
    shot = scratch / "page.png"
    browse(cohort / "index.html", f"--screenshot={shot}", "--window-size=1400,800", "--hide-scrollbars")
    PICTURE.parent.mkdir(exist_ok=True)
    Image.open(shot).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
