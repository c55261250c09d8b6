"""A head with known anatomy: the MNI template with tumors and a vein painted in. Places are given in MNI's RAS."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation

from bratskit.anatomy.atlas_files import fine_template
from bratskit.anatomy.mapping import map_brain
from bratskit.spatial.geometry import Grid, flip_ras_lps, resample
from bratskit.study.sequences import Sequence

# A vein that runs from front to back, through the white matter above the left frontal tumor.
VEIN = np.array([[-32.0, 5, 42], [-32, 40, 42]])
FRONTAL_TUMOR = (-30, 28, 18)


def lps(*ras):
    return flip_ras_lps(np.array(ras, float))


@dataclass(frozen=True)
class Patient:
    images: dict
    brain: sitk.Image
    labels: sitk.Image

    def mapped(self):
        return map_brain(self.images, self.brain, self.labels)

    def changed(self, change):
        """`change` takes an image and its interpolator."""
        images = {sequence: change(image, sitk.sitkLinear) for sequence, image in self.images.items()}
        return Patient(
            images, change(self.brain, sitk.sitkNearestNeighbor), change(self.labels, sitk.sitkNearestNeighbor)
        )

    def moved(self, matrix):
        return self.changed(lambda image, _: Grid.of(image).moved(matrix).place(sitk.Image(image)))

    def resampled(self, grid, transform=None):
        return self.changed(lambda image, interpolator: resample(image, grid, interpolator, transform))

    def only(self, *sequences):
        return replace(self, images={sequence: self.images[sequence] for sequence in sequences})


@cache
def _template():
    """Its own mask leaves out the middle of the ventricles."""
    image = fine_template()
    voxels = sitk.GetArrayFromImage(image)
    middle = np.s_[30:110, 60:170, 55:127]
    holes = ndimage.binary_fill_holes(ndimage.binary_closing(voxels[middle] > 0, iterations=3))
    voxels[middle][holes] = voxels[middle][holes].clip(min=1500)
    return Grid.of(image).image(voxels)


def tumor_labels(*tumors):
    """Each is (centre, radius): necrosis within an enhancing rim of 5 mm, within 4 mm of edema."""
    grid = Grid.of(_template())
    labels = np.zeros(grid.shape, np.uint8)
    for centre, radius in tumors:
        distances = grid.distances_mm(lps(*centre))
        for label, reach in ((2, radius + 4), (4, radius), (1, radius - 5)):
            labels[distances < reach] = label
    labels[sitk.GetArrayFromImage(_template()) == 0] = 0
    return grid.image(labels)


def template_patient(*tumors):
    grid = Grid.of(_template())
    labels = tumor_labels(*tumors)
    in_tumor = sitk.GetArrayViewFromImage(labels)
    t1 = sitk.GetArrayFromImage(_template())
    t1[in_tumor > 0] = 4000
    t1ce = t1.copy()
    t1ce[in_tumor == 4] = 13000
    x, y, z = np.rint(grid.indices(flip_ras_lps(VEIN))).astype(int).T
    t1ce[z[0] - 1 : z[0] + 2, y[0] : y[1], x[0] - 1 : x[0] + 2] = 14000
    return Patient({Sequence.T1: grid.image(t1), Sequence.T1CE: grid.image(t1ce)}, _template() > 0, labels)


def turned(degrees, shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    matrix[:3, 3] = shift
    return matrix


def bulge(grid, centre, push_mm, width_mm):
    """A transform for resampling that moves the tissue at `centre` by `push_mm` (both LPS), and less around it."""
    coarse = grid.with_margin(8).with_spacing(4.0)
    fading = np.exp(-0.5 * (coarse.distances_mm(centre + push_mm) / width_mm) ** 2)
    return sitk.DisplacementFieldTransform(coarse.image(-fading[..., None] * np.array(push_mm, float)))
