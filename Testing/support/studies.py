import subprocess
import sys

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.spatial.geometry import Grid, labels_on
from bratskit.spatial.overlap import dice
from Testing.support.data import REPOSITORY


def array(image):
    return sitk.GetArrayFromImage(image)


def write_study(images, folder, pattern="case_{}.nii.gz", names=None):
    folder.mkdir(parents=True, exist_ok=True)
    for sequence, image in images.items():
        sitk.WriteImage(image, str(folder / pattern.format((names or {}).get(sequence, sequence))))
    return folder


def mapped(images, change):
    """The images with `change` applied to their arrays."""
    return {
        sequence: Grid.of(image).image(np.ascontiguousarray(change(array(image)))) for sequence, image in images.items()
    }


def agreement(a, b):
    """The share of voxels that either mask calls tumor in which both have the same label, in patient space."""
    a, b = array(labels_on(a, Grid.of(b))), array(b)
    return (a == b)[(a > 0) | (b > 0)].mean()


def whole_dice(a, b):
    return dice(array(labels_on(a, Grid.of(b))) > 0, array(b) > 0)


def deepest_point(mask):
    """The point (LPS) farthest inside a mask, where a reader would click."""
    depths = ndimage.distance_transform_edt(array(mask))
    return Grid.of(mask).points(np.array(np.unravel_index(depths.argmax(), depths.shape)[::-1]))


def command(*arguments, module="bratskit", **options):
    line = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", cwd=REPOSITORY, **options)


def refusal(done):
    """The one line of a command that failed as it should."""
    assert done.returncode not in (0, None)
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: ")
    return line
