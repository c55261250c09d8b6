"""Every feature at its usual size and at a large one: python -m Testing.benchmarks.sizes CASE DICOM_STUDY

CASE is a BraTS 2018 folder. The large inputs are made from the two, in a temporary folder of about 3 GB.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pydicom

import bratskit
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.spatial.geometry import Grid, resample
from bratskit.study.dicom.headers import is_dicom
from bratskit.study.nifti import write_nifti_gz
from Testing.benchmarks.timing import timed_process
from Testing.support.dicom_writer import write_series
from Testing.support.grids import ellipsoid, grid_of
from Testing.support.studies import array

BATCH, PACS_FILES, SPECKS = 100, 5000, 1000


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
    grid, brain = Grid.of(result.labels), result.aligned["brain_mask"]
    centre = Grid.of(brain).corners().mean(0)
    big, specks = np.zeros((2, *grid.shape), np.uint8)
    for label, radius in ((2, 41.6), (4, 32), (1, 24)):
        big[ellipsoid(grid, [radius] * 3, centre)] = label
    lattice = np.argwhere(array(resample(brain, grid))[::5, ::5, ::5]) * 5
    for z, y, x in np.random.default_rng(0).choice(lattice, SPECKS, replace=False):
        specks[z : z + 3, y : y + 3, x : x + 3] = 4
    return {"300 mL": grid.image(big), "1,000 specks": grid.image(specks)}


def row(feature, size, *arguments):
    seconds, gigabytes = timed_process("bratskit", *arguments)
    print(f"| {feature} | {size} | {seconds:.2f} s | {gigabytes:.2f} GB |", flush=True)


def mask_features(size, study, result):
    row("measure", size, "measure", result)
    row("review", size, "review", result)
    row("features", size, "features", study, "--segmentation", result, "-o", result / "f.csv", "--overwrite")
    if "specks" not in size:
        row("survival", size, "survival", study, "--segmentation", result, "--age", 60)
    row("compare", size, "compare", result, result)
    row("export stl", size, "export", result, "--format", "stl", "--overwrite")
    row("report", size, "report", result, "--age", 60)


def main(case, exam, scratch):
    row("--help", "", "--help")
    for size, study in (("usual", case), ("0.4 mm", fine_study(case, scratch / "fine"))):
        row("segment", size, "segment", study, "-o", scratch / size)
        row("run", size, "run", study, "-o", scratch / size, "--age", 60, "--overwrite")
        mask_features(size, study, scratch / size)
    for size, mask in hard_masks(bratskit.load_result(scratch / "usual")).items():
        write_seg_nrrd(mask, (), shutil.copytree(scratch / "usual", scratch / size) / "segmentation.seg.nrrd")
        mask_features(size, case, scratch / size)
    for size, folder in (("DICOM", exam), ("5,000 files", crowded_exam(exam, scratch / "pacs"))):
        row("inspect", size, "inspect", folder)
        row("segment", size, "segment", folder, "-o", scratch / size)
        for form in ("dicom-seg", "rtstruct"):
            row(f"export {form}", size, "export", scratch / size, "--format", form)
    for number in range(BATCH):
        (scratch / f"study{number}").symlink_to(Path(case).resolve())
    for count in (BATCH // 10, BATCH):
        row(
            "segment",
            f"{count} studies",
            "segment",
            *(scratch / f"study{n}" for n in range(count)),
            "-o",
            scratch / f"batch{count}",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(*sys.argv[1:3], Path(folder))
