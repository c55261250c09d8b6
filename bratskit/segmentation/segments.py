"""A tumor's mask together with the other segments that a reader has drawn."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import PAINT_ORDER, Label
from bratskit.segmentation.segment_names import SegmentHeader
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on

# One segment's voxels, as a boolean array, and where they lie.
Piece = tuple[np.ndarray, Grid]


@dataclass(frozen=True)
class ExtraSegment:
    """A segment that is no part of the tumor. It is kept, and counts in no volume. `mask` is 1 inside it."""

    header: SegmentHeader
    colour: tuple[float, float, float]
    mask: sitk.Image

    @classmethod
    def of(cls, header: SegmentHeader, colour: tuple[float, float, float], piece: Piece) -> "ExtraSegment":
        inside, grid = piece
        box = boxes.bounding_box(inside) or boxes.whole((1, 1, 1))
        return cls(header, colour, grid.cropped(box).image(np.ascontiguousarray(inside[box])))

    @property
    def volume_ml(self) -> float:
        return float(np.count_nonzero(sitk.GetArrayViewFromImage(self.mask)) * Grid.of(self.mask).voxel_ml)


def painted(pieces: Mapping[str, Piece], labels: Mapping[str, Label], grid: Grid) -> sitk.Image:
    """One label image from segments, given by their IDs, that may overlap and may lie on other grids."""
    placed = {key: _placed(piece, grid) for key, piece in pieces.items()}
    image = grid.place(sitk.Image(grid.size, sitk.sitkUInt8))
    if placed:
        # The segments usually fill a small part of the grid.
        part = boxes.union(box for _, box in placed.values())
        voxels = np.zeros(boxes.shape_of(part), np.uint8)
        for key in sorted(placed, key=lambda key: PAINT_ORDER.index(labels[key])):
            inside, box = placed[key]
            np.copyto(voxels[boxes.relative_to(box, part)], labels[key].value, where=inside)
        image[part[::-1]] = sitk.GetImageFromArray(voxels)
    return image


def _placed(piece: Piece, grid: Grid) -> tuple[np.ndarray, boxes.Box]:
    """A segment's voxels on a grid, and the box of it that they fill."""
    inside, own_grid = piece
    if box := grid.box_of(own_grid):
        return inside, box
    return sitk.GetArrayFromImage(labels_on(own_grid.image(inside), grid)) > 0, boxes.whole(grid.shape)


def not_counted(extra_segments: Iterable[ExtraSegment]) -> list[str]:
    """A sentence that names the segments that are in no volume, if there are any."""
    listed = ", ".join(f"'{segment.header.name}' ({segment.volume_ml:.1f} mL)" for segment in extra_segments)
    return [f"Kept, but not counted as tumor: {listed}."] if listed else []
