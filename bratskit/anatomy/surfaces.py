"""Masks that make good surfaces in a 3D view."""

import SimpleITK as sitk

from bratskit.anatomy.brain_map import BrainMap, Tissue
from bratskit.anatomy.names import AtlasStructure
from bratskit.segmentation.labels import Region
from bratskit.spatial.geometry import Grid, labels_on, resample

_STRUCTURE_BLUR_MM = 1.2


def cortex_to_show(brain_map: BrainMap, labels: sitk.Image) -> sitk.Image:
    """The cortex with no inner surfaces, which would cloud it, and open where the tumor's core breaks through."""
    grid = Grid.of(brain_map.tissues)
    is_tissue = sitk.GetArrayFromImage(brain_map.mask(Tissue.GYRI | Tissue.VENTRICLES)) > 0
    is_tissue &= ~Region.CORE.mask(sitk.GetArrayFromImage(labels_on(labels, grid)))
    outside = sitk.ConnectedThreshold(grid.image(is_tissue), [(0, 0, 0)], 0, 0)
    return outside == 0


def vessels_to_show(brain_map: BrainMap) -> sitk.Image:
    """The vessels without the falx and the tentorium, which would stand like walls in the view."""
    return brain_map.mask(Tissue.VESSELS) - brain_map.mask(Tissue.DURA)


def structure_to_show(brain_map: BrainMap, structure: AtlasStructure) -> sitk.Image:
    """An area or a tract at 1 mm, within the brain and without the steps of the atlas's voxels."""
    coarse = sitk.Cast(brain_map.required_atlas().mask(structure), sitk.sitkFloat32)
    smooth = sitk.DiscreteGaussian(coarse, _STRUCTURE_BLUR_MM**2)
    return (resample(smooth, Grid.of(brain_map.tissues)) > 0.45) & brain_map.mask(Tissue.BRAIN)
