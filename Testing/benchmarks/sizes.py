"""Every feature at its usual size and at a large one: python -m Testing.benchmarks.sizes CASE EXAM FOLDER [PART...]

CASE is a BraTS 2018 folder, and EXAM a DICOM study. The large inputs are made from the two, once, in FOLDER. PART is
usual, fine, masks, dicom or batch. The masks are made from the usual part's result.
"""

import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pydicom

import bratskit
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.spatial.geometry import Grid, flip_ras_lps, resample
from bratskit.study.dicom.headers import is_dicom
from bratskit.study.nifti import write_nifti_gz
from Testing.benchmarks.rows import print_row
from Testing.benchmarks.timing import processor, timed_call, timed_process
from Testing.support.dicom_writer import write_series
from Testing.support.grids import ellipsoid, grid_of
from Testing.support.studies import array

BATCH, PACS_FILES, SPECKS = 10, 5000, 1000


def fine_study(case, folder):
    """512 x 512 x 400 voxels of 0.4 mm."""
    folder.mkdir()
    for sequence, image in bratskit.load_study(case).images.items():
        write_nifti_gz(
            resample(image, grid_of((512, 512, 400), [0.4] * 3, centre=Grid.of(image).corners().mean(0))),
            folder / f"{sequence}.nii.gz",
        )
    return folder


def crowded_exam(exam, folder):
    shutil.copytree(exam, folder)
    header = pydicom.dcmread(next(path for path in folder.rglob("*") if path.is_file() and is_dicom(path)))
    patient = {key: header.get(key) for key in ("PatientID", "PatientName", "StudyDate")}
    image = grid_of((128, 128, 500), (1.8, 1.8, 0.3)).image(np.ones((500, 128, 128), np.uint16))
    while (count := sum(path.is_file() for path in folder.rglob("*"))) < PACS_FILES:
        write_series(image, folder / f"extra{count}", SeriesNumber=count, SeriesDescription="ep2d_diff", **patient)
    return folder


def hard_masks(result):
    """A 300 mL tumor, and a thousand enhancing specks."""
    grid = Grid.of(result.labels)
    brain = result.brain
    centre = Grid.of(brain).corners().mean(0)
    big, specks = np.zeros((2, *grid.shape), np.uint8)
    for label, radius in ((2, 41.6), (4, 32), (1, 24)):
        big[ellipsoid(grid, [radius] * 3, centre)] = label
    lattice = np.argwhere(array(resample(brain, grid))[::5, ::5, ::5]) * 5
    for z, y, x in np.random.default_rng(0).choice(lattice, SPECKS, replace=False):
        specks[z : z + 3, y : y + 3, x : x + 3] = 4
    return {"300 mL": grid.image(big), "1,000 specks": grid.image(specks)}


def click_point(labels):
    """In the edema, halfway up."""
    edema = np.argwhere(array(labels) == bratskit.Label.EDEMA)
    return Grid.of(labels).points(edema[len(edema) // 2, ::-1])


def row(feature, size, arguments, in_python=None):
    """The whole command, and the same work as a call in a process that has its modules loaded."""
    seconds, gigabytes = timed_process("bratskit", *arguments)
    call = f"{timed_call(in_python, 1):.2f} s" if in_python else ""
    print_row(feature, size, f"{seconds:.2f} s", f"{gigabytes:.2f} GB", call)


def mask_features(size, study, result):
    exam = bratskit.load_result(result)
    given = (study, "--segmentation", result)
    row("measure", size, ["measure", result], exam.measure)
    row("review", size, ["review", result], lambda: exam.review().places)
    row("features", size, ["features", *given, "-o", result / "f.csv", "--overwrite"], exam.features)
    if "specks" not in size:
        row("survival", size, ["survival", *given, "--age", 60], partial(exam.survival, bratskit.Patient(60)))
    row("export stl", size, ["export", result, "--format", "stl", "--overwrite"])
    row("report", size, ["report", result, "--age", 60])


def whole_study(size, study, result):
    segmenter = bratskit.Segmenter(device="cpu")
    bratskit.save_result(segmenter.segment(study), result, overwrite=True, keep_aligned=True)
    output = ("-o", result.with_name("scratch"), "--overwrite")
    row("segment", size, ["segment", study, *output], partial(segmenter.segment, study))
    row("run", size, ["run", study, *output, "--age", 60])
    mask_features(size, study, result)
    exam = bratskit.load_result(result)
    point = click_point(exam.labels)
    exam.correct(point, None)
    arguments = ["correct", result, "--point", *flip_ras_lps(point), "--label", "none"]
    row("correct", size, arguments, partial(exam.correct, point, None))


def once(make, source, folder):
    return folder if folder.exists() else make(source, folder)


def usual(case, _exam, scratch):
    row("--help", "", ["--help"])
    whole_study("usual", case, scratch / "usual")


def fine(case, _exam, scratch):
    whole_study("0.4 mm", once(fine_study, case, scratch / "fine"), scratch / "0.4 mm")


def masks(case, _exam, scratch):
    for size, mask in hard_masks(bratskit.load_result(scratch / "usual")).items():
        result = shutil.copytree(scratch / "usual", scratch / size, dirs_exist_ok=True)
        write_seg_nrrd(mask, (), result / "segmentation.seg.nrrd")
        mask_features(size, case, result)


def dicom(_case, exam, scratch):
    for size, folder in (("DICOM", exam), ("5,000 files", once(crowded_exam, exam, scratch / "pacs"))):
        row("inspect", size, ["inspect", folder])
        row("segment", size, ["segment", folder, "-o", scratch / size, "--overwrite"])
        for form in ("dicom-seg", "rtstruct"):
            row(f"export {form}", size, ["export", scratch / size, "--format", form, "--overwrite"])


def batch(case, _exam, scratch):
    studies = [once(shutil.copytree, case, scratch / f"study{number}") for number in range(BATCH)]
    row("segment", f"{BATCH} studies", ["segment", *studies, "-o", scratch / "batch", "--overwrite"])


PARTS = {part.__name__: part for part in (usual, fine, masks, dicom, batch)}

if __name__ == "__main__":
    paths = [Path(text).absolute() for text in sys.argv[1:4]]
    paths[-1].mkdir(exist_ok=True)
    print(f"{processor()}: the command's time and memory, and the time in Python")
    for name in sys.argv[4:] or PARTS:
        PARTS[name](*paths)
