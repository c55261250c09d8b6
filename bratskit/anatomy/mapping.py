"""Making a patient's `BrainMap`. This is the one heavy step, and it needs the atlases."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import SimpleITK as sitk
from threadpoolctl import threadpool_limits

from bratskit.analysis.midline import Midline
from bratskit.anatomy.atlas import load_atlas
from bratskit.anatomy.atlas_files import TEMPLATE_GRID
from bratskit.anatomy.brain_map import BrainMap, FittedAtlas, Tissue
from bratskit.anatomy.fit_check import fault_of
from bratskit.anatomy.head import Head
from bratskit.anatomy.midline_shift import falx_and_shift
from bratskit.anatomy.registration import Registration, register_template
from bratskit.anatomy.tissues import find_surface_tissues, find_ventricles
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence


def map_brain(images: Mapping[Sequence, sitk.Image], brain: sitk.Image, labels: sitk.Image) -> BrainMap:
    """Fit the atlas to a patient, and find the cortex, the ventricles and the vessels.

    Args:
        images: Aligned sequences. One is enough; a T1 fits best, and vessels need a T1ce.
        brain: Not zero in the brain.
        labels: The tumor's mask, which is left out of the fit. Its grid is the field of view, unless it is cropped.

    Returns:
        The map, in the images' space. If the fit failed, it has no atlas and says why.
    """
    # BLAS would share out each small product among threads, which took three times the processor time.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as beside:
        loading = beside.submit(load_atlas)
        head = Head.of(images, brain, labels)
        t1_like = head.t1_like()
        surface_tissues = beside.submit(find_surface_tissues, head, t1_like)

        coarse_t1 = head.halved(t1_like)
        coarse_brain = head.halved(head.brain) > 0.5
        usable = head.halved(head.is_scanned & (head.labels == 0))
        registration = register_template(coarse_t1, coarse_brain, usable)
        fault = fault_of(registration)
        falx = None if fault else falx_and_shift(registration, sitk.GetArrayViewFromImage(coarse_brain) > 0)

    masks = surface_tissues.result()
    fitted = None
    if falx:
        midline, shift_mm = falx
        atlas = loading.result()
        parcels, structures, ventricles, cisterns = _carried_over(
            registration, atlas.parcels, atlas.structures, atlas.ventricles, atlas.cisterns
        )
        field = registration.grid.image(registration.template_points)[::2, ::2, ::2]
        fitted = FittedAtlas(parcels, structures, field, registration.correlation, shift_mm)
        masks[Tissue.VENTRICLES] = find_ventricles(head, t1_like, ventricles, cisterns)
    else:
        fault = fault or "the scan does not cover the middle of the brain"
        midline = Midline.of_brain(coarse_t1 * 200)

    bits = np.zeros(head.grid.shape, np.uint8)
    for tissue, mask in masks.items():
        bits[mask] |= tissue.value
    voxel_mm = float(max(Grid.of(brain).spacing.max(), Grid.of(labels).spacing.max()))
    has_t1ce = Sequence.T1CE in images
    return BrainMap(head.grid.image(bits), has_t1ce, midline, fitted, fault, voxel_mm)


def _carried_over(registration: Registration, *layers: np.ndarray) -> list[sitk.Image]:
    """Arrays on the template's grid as images on the registration's."""
    grid = registration.grid
    indices = np.rint(TEMPLATE_GRID.indices(registration.template_points.reshape(-1, 3))).astype(np.intp)
    nearest = np.ravel_multi_index(tuple(indices.T[::-1]), TEMPLATE_GRID.shape, mode="clip").reshape(grid.shape)
    return [grid.image(layer.ravel()[nearest]) for layer in layers]
