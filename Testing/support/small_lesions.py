"""Small ring-enhancing lesions pasted into a labelled case. They share no code with those that `training` draws."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from bratskit import Label, Region, Sequence

HALF = 12
_OFFSETS = np.mgrid[(slice(-HALF, HALF + 1),) * 3]
_DISTANCES = np.linalg.norm(_OFFSETS, axis=0)


def white_matter_sites(prepared, truth, count, random):
    """Voxels in even, bright tissue, deep in the brain, and far from the tumor and from each other."""
    t1ce = prepared.voxels[Sequence.T1CE][::2, ::2, ::2].astype(np.float32)
    brain = prepared.brain[::2, ::2, ::2]
    smooth = ndimage.uniform_filter(t1ce, 5)
    spread = ndimage.uniform_filter(t1ce**2, 5) - smooth**2
    is_deep = ndimage.distance_transform_edt(brain & (truth[::2, ::2, ::2] == 0)) > 7
    is_even = spread < np.median(spread[is_deep])
    candidates = 2 * np.argwhere(is_deep & is_even & (smooth > np.median(t1ce[brain])))
    candidates = candidates[((candidates >= HALF) & (candidates + HALF < truth.shape)).all(1)]
    sites = []
    while len(sites) < count and len(candidates):
        sites.append(random.choice(candidates))
        candidates = candidates[np.linalg.norm(candidates - sites[-1], axis=1) > 2 * HALF]
    return sites


def plain_ring(prepared, truth, diameter):
    """A ball with a 1.5 mm rim and no edema, in the median intensities of the case's own tumor."""
    core = (diameter / 2 + 0.5 - _DISTANCES).clip(0, 1)
    centre = (diameter / 2 - 1 - _DISTANCES).clip(0, 1)
    images = {}
    for sequence, voxels in prepared.voxels.items():
        rim, inside = (np.median(voxels[truth == label]) for label in (Label.ENHANCING, Label.NECROSIS))
        images[sequence] = rim + centre * (inside - rim)
    return images, core


def shrunk_tumor(prepared, truth, diameter):
    """The case's own tumor with its edema, shrunk until its largest core has the volume of such a ball."""
    pieces, _ = ndimage.label(Region.CORE.mask(truth))
    core = np.argwhere(pieces == np.bincount(pieces[pieces > 0]).argmax())
    zoom = (6 * len(core) / np.pi) ** (1 / 3) / diameter
    where = core.mean(0).reshape(3, 1, 1, 1) + zoom * _OFFSETS

    def shrunk(voxels):
        return ndimage.map_coordinates(ndimage.uniform_filter(voxels.astype(np.float32), round(zoom)), where, order=1)

    return {sequence: shrunk(voxels) for sequence, voxels in prepared.voxels.items()}, shrunk(truth > 0) ** 0.5


def with_small_lesions(prepared, truth, make_lesion, diameters, seed):
    """The study with one lesion of each diameter, as far as there is room, and each lesion's box."""
    voxels = {sequence: array.astype(np.float32) for sequence, array in prepared.voxels.items()}
    sites = white_matter_sites(prepared, truth, len(diameters), np.random.default_rng(seed))
    boxes = [tuple(slice(i - HALF, i + HALF + 1) for i in site) for site in sites]
    for box, diameter in zip(boxes, diameters, strict=False):
        images, weight = make_lesion(prepared, truth, diameter)
        for sequence, image in images.items():
            voxels[sequence][box] += np.nan_to_num(weight) * (image - voxels[sequence][box])
    return replace(prepared, voxels=voxels), boxes


def is_found(labels, box, diameter):
    """Whether there is enhancing tumor within the lesion."""
    return bool((labels[box][diameter / 2 + 1 >= _DISTANCES] == Label.ENHANCING).any())
