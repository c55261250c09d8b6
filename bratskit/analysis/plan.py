"""What a surgeon has planned. `bratskit.anatomy` works out what follows from it."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import Region
from bratskit.spatial.geometry import moved_image
from bratskit.spatial.mesh import Mesh
from bratskit.spatial.points import Point, moved_point


@dataclass(frozen=True)
class Structure:
    """A vessel or a tract to avoid.

    Args:
        name: What the assessment calls it.
        mask: An image, on any grid, that is not zero inside it.
        mesh: In place of a mask, the surface or the fibres of a model from Slicer.

    Example:
        >>> necrosis = bratskit.Structure("necrosis", exam.labels == 1)
        >>> plan = bratskit.Plan((20, -14, 60), (20, -14, 8), avoid=(necrosis,))
        >>> exam.with_work(plan=plan).assess_plan().clearances[0].structure
        'necrosis'
    """

    name: str
    mask: sitk.Image | None = None
    mesh: Mesh | None = None

    def moved(self, matrix: np.ndarray) -> "Structure":
        mask = None if self.mask is None else moved_image(self.mask, matrix)
        return Structure(self.name, mask, self.mesh and self.mesh.moved(matrix))


@dataclass(frozen=True)
class Plan:
    """A straight trajectory, and what it should avoid.

    Args:
        entry: Where it enters (LPS, mm).
        target: Where it ends.
        radius_mm: That of the instrument.
        avoid: Structures to keep clear of.
        avoided_segments: The IDs of the exam's own extra segments to keep clear of.

    Example:
        >>> exam.with_work(plan=bratskit.Plan((20, -14, 60), (20, -14, 8))).assess_plan().length_mm
        52.0
    """

    entry: Point
    target: Point
    radius_mm: float = 1.0
    avoid: tuple[Structure, ...] = ()
    avoided_segments: tuple[str, ...] = ()

    def moved(self, matrix: np.ndarray) -> "Plan":
        return replace(
            self,
            entry=moved_point(self.entry, matrix),
            target=moved_point(self.target, matrix),
            avoid=tuple(structure.moved(matrix) for structure in self.avoid),
        )


# To hold an instrument and structures to avoid, where the ends are yet to be suggested.
UNPLACED = Plan((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


@dataclass(frozen=True)
class Margin:
    """A region, and the brain within a distance of it.

    Args:
        region: The part of the tumor to start from.
        width_mm: The distance from its surface.

    Example:
        >>> exam.with_work(margin=bratskit.Margin(bratskit.Region.WHOLE, 5)).margin_mask().GetDimension()
        3
    """

    region: Region = Region.CORE
    width_mm: float = 10.0
