"""The picture of alignment, from the synthetic demo: python -m Testing.pictures.preparation"""

from io import BytesIO

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import bratskit
from bratskit.preprocessing.scan import Scan
from bratskit.spatial.geometry import labels_on
from bratskit.study.synthetic import synthetic_case
from Testing.support.acquisition import Acquisition, acquire, motion_about
from Testing.support.data import REPOSITORY
from Testing.support.scanner import brain_points
from Testing.support.studies import array

PICTURE = REPOSITORY / "docs" / "pictures" / "preparation.png"


def main():
    case = synthetic_case()
    t1ce = case.study.images["t1ce"]
    motion = motion_about(np.zeros(3), (4, -3, 16), (12, -9, 4))
    t2 = acquire(case.study.images["t2"], brain_points(t1ce), Acquisition(motion, slice_mm=5))
    prepared = bratskit.prepare(bratskit.Study({"t1ce": t1ce, "t2": t2}))
    views = {
        "T1ce": prepared.voxels["t1ce"],
        "T2, where its header puts it": Scan.of(t2, "T2").on_grid(prepared.grid),
        "T2, aligned": prepared.voxels["t2"],
    }
    tumor = array(labels_on(case.truth, prepared.grid)) > 0
    level = tumor.sum(axis=(1, 2)).argmax()

    figure = Figure((7.2, 3.2), dpi=100, layout="constrained")
    for axes, (title, voxels) in zip(figure.subplots(1, len(views)), views.items(), strict=True):
        axes.imshow(voxels[level], cmap="gray")
        axes.contour(tumor[level], [0.5], colors="orange", linewidths=1)
        axes.set_title(title, fontsize=10)
        axes.set_axis_off()
    drawn = BytesIO()
    figure.savefig(drawn, format="png")
    Image.open(drawn).convert("RGB").quantize(64).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
