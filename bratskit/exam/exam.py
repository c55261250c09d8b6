"""One exam of one patient. The command line, Slicer and Python all get their numbers from its methods."""

import datetime
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from bratskit.base.choices import Basis, Estimator, ExportFormat, Plane
from bratskit.base.errors import BratsError, Choice
from bratskit.exam.work import ReaderWork
from bratskit.radiomics.settings import FeatureSettings
from bratskit.segmentation.changes import changed_ml, mask_digest
from bratskit.segmentation.clicks import Click
from bratskit.segmentation.labels import Label
from bratskit.segmentation.run import Run
from bratskit.segmentation.segments import not_counted
from bratskit.segmentation.volumes import Volumes, volumes_ml
from bratskit.spatial.geometry import moved_image
from bratskit.spatial.points import points_along
from bratskit.study.dicom.link import DicomLink
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location, Study
from bratskit.survival.patient import Patient

# Each method imports its own feature: `segment` should not wait for them, and Slicer's process lacks some.
if TYPE_CHECKING:
    from bratskit.analysis.measurements import Context, Measurements
    from bratskit.analysis.quality import Quality
    from bratskit.analysis.review import Review
    from bratskit.anatomy.biopsy import Biopsy
    from bratskit.anatomy.brain_map import BrainMap
    from bratskit.anatomy.location import TumorLocation
    from bratskit.anatomy.trajectory import Assessment
    from bratskit.report.report import Report
    from bratskit.segmentation.result import Segmentation
    from bratskit.survival.estimate_record import Estimate


@dataclass(frozen=True, eq=False)
class Exam:
    """A tumor's mask, with all that belongs to it. Methods that change something return a new exam.

    `load_result` reads one from a result folder, `from_segmentation` makes one of a network's answer, and
    `from_study` of someone else's mask. In Slicer, `logic.exam()` reads one from the scene.

    Attributes:
        labels: The mask with any edits, on the T1ce's grid.
        original: The mask as it first came, on the same grid.
        anatomy: The T1ce's brain at 2 mm. It shows no face.
        run: The record of how the mask was made.
        probabilities: The model's, around the tumor. Someone else's mask has none.
        sequences: The aligned 1 mm images, zero outside the brain, if they were kept; `brain` is their mask.
        date: The day of the scan, from DICOM or from the reader.
        patient: The age and findings for a survival estimate.
        work: The reader's targets, diameters, extra segments, plan, margin and review.
        brain_map_file: Where its result folder keeps the atlas's last fit, which is used while the mask is the same.

    Example:
        >>> exam = bratskit.load_result("demo")
        >>> exam.measure().side, exam.reviewed
        ('left', False)
    """

    labels: sitk.Image
    original: sitk.Image
    anatomy: sitk.Image
    run: Run
    probabilities: sitk.Image | None = None
    sequences: dict[Sequence, sitk.Image] = field(default_factory=dict)
    brain: sitk.Image | None = None
    date: datetime.date | None = None
    dicom_link: DicomLink | None = None
    patient: Patient = field(default_factory=Patient)
    work: ReaderWork = field(default_factory=ReaderWork)
    brain_map_file: Path | None = None

    @staticmethod
    def from_segmentation(result: "Segmentation", keep_aligned: bool = True) -> "Exam":
        """The exam of a network's answer. Without `keep_aligned` it is small, and has no features."""
        from bratskit.exam.making import exam_of_segmentation

        return exam_of_segmentation(result, keep_aligned)

    @staticmethod
    def from_study(
        study: Study | Location, mask: sitk.Image, *, bias_correction: bool = False, trust_roles: bool = False
    ) -> "Exam":
        """The exam of a mask that was made elsewhere, as `load_mask` reads it. No network runs on the tumor."""
        from bratskit.exam.making import exam_of_mask

        return exam_of_mask(study, mask, bias_correction=bias_correction, trust_roles=trust_roles)

    @property
    def volumes_ml(self) -> Volumes:
        """Those of the mask as it is now."""
        return volumes_ml(self.labels, self.run.segments)

    @property
    def changed_ml(self) -> float:
        """How much of the mask has been edited."""
        return changed_ml(self.labels, self.original)

    @property
    def reviewed(self) -> bool:
        """Whether the mask, just as it is now, was marked as reviewed."""
        return bool(self.work.reviewed_mask) and self.work.reviewed_mask == mask_digest(self.labels)

    @property
    def warnings(self) -> list[str]:
        """What to know before relying on the numbers."""
        return [*self.run.warnings, *not_counted(self.work.extra_segments)]

    @property
    def context(self) -> "Context":
        """What a measurement needs to know beyond the mask."""
        from bratskit.exam.context import context_of

        return context_of(self.anatomy, self.run)

    def with_work(self, **changes: Any) -> "Exam":
        """The exam with other values in some fields of its `work`, such as `plan` or `margin`."""
        return replace(self, work=replace(self.work, **changes))

    def with_choices(
        self,
        *,
        plane: Plane | str | None = None,
        basis: Basis | str | None = None,
        targets: Collection[int] | None = None,
    ) -> "Exam":
        """The exam with another plane, basis or targets. `targets` are lesion numbers in that plane and basis."""
        choices = self.work.measuring
        if plane:
            choices = replace(choices, plane=Plane(plane))
        if basis:
            choices = replace(choices, basis=Basis(basis))
        if targets is not None:
            found = self.with_work(measuring=choices).measure()
            choices = found.with_targets(targets).kept_in(choices)
        return self.with_work(measuring=choices)

    def with_patient(self, patient: Patient) -> "Exam":
        """The exam with these facts. Its report then holds a survival estimate, if they include the age."""
        return replace(self, patient=patient).with_work(wants_survival=bool(patient.age))

    def marked_reviewed(self) -> "Exam":
        """The exam with its mask marked as checked, until the next edit."""
        return self.with_work(reviewed_mask=mask_digest(self.labels))

    def with_impression(self, text: str) -> "Exam":
        """The exam with the reader's own impression, which holds until the findings change. "" restores the draft."""
        from bratskit.exam.signing import with_impression

        return with_impression(self, text)

    def signed(self, reader: str, date: datetime.date | None = None) -> "Exam":
        """The exam with its report signed, today by default. The signature holds until the report changes."""
        from bratskit.exam.signing import signed

        return signed(self, reader, date)

    def moved(self, matrix: np.ndarray) -> "Exam":
        """The exam after a rigid transform (4 x 4, LPS). No voxel changes."""

        def move(image: sitk.Image | None) -> sitk.Image | None:
            return None if image is None else moved_image(image, matrix)

        return replace(
            self,
            labels=move(self.labels),
            original=move(self.original),
            anatomy=move(self.anatomy),
            probabilities=move(self.probabilities),
            sequences={sequence: move(image) for sequence, image in self.sequences.items()},
            brain=move(self.brain),
            work=self.work.moved(matrix),
        )

    def require_sequences(self, purpose: str) -> dict[Sequence, sitk.Image]:
        """The aligned images, or an error that says what they are needed for."""
        if not self.sequences:
            again = Choice("keep_aligned", "keep them when the study is segmented", is_switch=True)
            raise BratsError(f"{purpose} needs the aligned images, which this result was saved without.", again)
        return self.sequences

    def measure(self) -> "Measurements":
        """Volumes, side and RANO diameters, with the reader's plane, basis, targets and lines."""
        from bratskit.analysis.measurements import measure_as_chosen

        return measure_as_chosen(self.labels, self.context, self.work.measuring)

    def quality(self) -> "Quality | None":
        """The Dice to expect of the network's mask, before any edit. None for a mask that was made elsewhere."""
        from bratskit.analysis.quality import expected_quality, signs_of

        return None if self.probabilities is None else expected_quality(signs_of(self.probabilities, self.run))

    def review(self, second_opinion: sitk.Image | None = None) -> "Review":
        """Where the mask is most likely wrong, by the model's probabilities and by another network's, if given."""
        from bratskit.analysis.review import Review

        opinions = [image for image in (self.probabilities, second_opinion) if image is not None]
        if not opinions:
            raise BratsError("This mask was made elsewhere, so there is no doubt to go by. Get a second opinion first.")
        found = self.measure()
        targets = [found.lesions[number - 1] for number in found.targets]
        second = opinions[1] if len(opinions) > 1 else None
        return Review(self.labels, self.original, opinions[0], second, self.run.segments, targets)

    def correct(self, points: ArrayLike, label: Label | str | None) -> "Exam":
        """The exam with the error at a point (LPS) mended, or that along a scribble through several.

        `label` is what belongs there; None is no tumor. Only what touches the points changes, and never a stroke
        that the reader painted.
        """
        from bratskit.exam.mending import mend

        wanted = Label[label.upper()] if isinstance(label, str) else label
        return mend(self, Click(points_along(points), wanted))

    def brain_map(self) -> "BrainMap":
        """The atlas and the patient's tissues. It takes about two seconds, and the last one is kept.

        The next three methods make it themselves, unless they are given the one that was made for this mask.
        """
        from bratskit.exam.locating import brain_map_of

        return brain_map_of(self)

    def locate(self, brain_map: "BrainMap | None" = None) -> "TumorLocation":
        """The tumor's side, lobes and gyri, and what lies near it. A BratsError says if the atlas does not fit."""
        from bratskit.exam.locating import location_of

        return location_of(self, brain_map)

    def assess_plan(self, brain_map: "BrainMap | None" = None) -> "Assessment":
        """What the planned trajectory crosses, and how near it comes to vessels, ventricles and other structures."""
        from bratskit.exam.planning import assess_plan

        return assess_plan(self, brain_map)

    def suggest_biopsy(self, brain_map: "BrainMap | None" = None) -> "Biopsy":
        """A target and three entries. A plan, if there is one, gives the instrument and the structures to avoid."""
        from bratskit.exam.planning import biopsy_of

        return biopsy_of(self, brain_map)

    def margin_mask(self) -> sitk.Image:
        """The planned margin with the region inside it."""
        from bratskit.exam.planning import margin_mask

        return margin_mask(self)

    def feature_settings(self) -> FeatureSettings:
        """As much of the usual table as this exam's sequences can fill."""
        from bratskit.radiomics.features import default_settings

        return default_settings(self.sequences, self.volumes_ml)

    def features(self, settings: FeatureSettings | None = None) -> dict[str, float]:
        """Radiomic features by `<sequence>_<region>_<pyradiomics name>`."""
        from bratskit.exam.features import features_of

        return features_of(self, settings or self.feature_settings())

    def survival(self, patient: Patient | None = None, estimator: Estimator | Location | None = None) -> "Estimate":
        """The estimate for the exam's own patient, or for the one given. A BratsError says why there is none."""
        from bratskit.exam.survival import survival_of

        return survival_of(self, patient or self.patient, estimator)

    def export(
        self,
        form: ExportFormat | str,
        output: Location,
        *,
        structures: Collection[str] | None = None,
        dicom: Location | None = None,
        overwrite: bool = False,
    ) -> str:
        """Write the mask for another system, and return what to tell the user. See `export_result`."""
        from bratskit.exam.exporting import export_result

        folder = Path(dicom) if dicom else None
        return export_result(self, form, Path(output), structures=structures, dicom=folder, overwrite=overwrite)

    def report(
        self,
        label: str = "",
        estimator: Estimator | Location | None = None,
        *,
        identity: bool = False,
        dicom: Location | None = None,
    ) -> "Report":
        """The report, to `save` as HTML or PDF, or to `save_dicom`.

        Its pages name no patient but through `label`, or with `identity`, which reads the name, ID and birth date
        from the study's DICOM files. `dicom` is where those are, if they have moved.
        """
        from bratskit.exam.reporting import report_of

        return report_of(self, label, estimator, identity=identity, dicom=dicom)
