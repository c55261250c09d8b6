"""All that a reader does to an exam, other than editing its mask."""

from dataclasses import dataclass, field, replace

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.measuring_choices import MeasuringChoices
from bratskit.analysis.plan import Margin, Plan
from bratskit.analysis.treatment import Treatment
from bratskit.base.choices import Estimator
from bratskit.report.reading import Impression, Signature
from bratskit.segmentation.clicks import Click
from bratskit.segmentation.segments import ExtraSegment
from bratskit.spatial.geometry import moved_image
from bratskit.spatial.points import moved_point


@dataclass(frozen=True)
class ReaderWork:
    """A reader's own work. Result folders and scenes keep every field.

    Attributes:
        measuring: The plane, the basis, the targets and the diameters that were set by hand.
        extra_segments: Segments that are no part of the tumor.
        clicks: Those that mended the mask, oldest first.
        tool_trail: What the quick corrections have written, which tells the reader's own strokes from it.
        wants_survival: Whether the report holds a survival estimate. An age from DICOM alone does not put one there.
        estimator: The survival model. None stands for the reader's own, whose path is not kept.
        reviewed_mask: The digest of the mask that was marked as reviewed, so that any edit ends the review.
        impression: The reader's own words in the report. It and the `signature` lapse when the numbers change.
        treatment: The days of surgery and of the end of radiotherapy, which set a timeline's baseline.

    Example:
        >>> exam.with_choices(plane="coronal").work.measuring.plane
        <Plane.CORONAL: 'coronal'>
    """

    measuring: MeasuringChoices = field(default_factory=MeasuringChoices)
    extra_segments: tuple[ExtraSegment, ...] = ()
    plan: Plan | None = None
    margin: Margin | None = None
    clicks: tuple[Click, ...] = ()
    tool_trail: sitk.Image | None = None
    wants_survival: bool = False
    estimator: Estimator | None = Estimator.POOLED
    reviewed_mask: str | None = None
    impression: Impression | None = None
    signature: Signature | None = None
    treatment: Treatment = field(default_factory=Treatment)

    def moved(self, matrix: np.ndarray) -> "ReaderWork":
        """The same work after a transform of patient space (LPS). A new field that holds a place belongs here too."""
        segments = tuple(replace(segment, mask=moved_image(segment.mask, matrix)) for segment in self.extra_segments)
        clicks = tuple(
            replace(click, points=tuple(moved_point(point, matrix) for point in click.points)) for click in self.clicks
        )
        return replace(
            self,
            measuring=self.measuring.moved(matrix),
            extra_segments=segments,
            plan=self.plan and self.plan.moved(matrix),
            clicks=clicks,
            tool_trail=None if self.tool_trail is None else moved_image(self.tool_trail, matrix),
        )
