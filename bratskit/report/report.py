"""All that a report says, before it is laid out."""

from dataclasses import dataclass
from pathlib import Path

import SimpleITK as sitk

from bratskit.analysis.measurements import Measurements
from bratskit.base.files import staged_file
from bratskit.segmentation.run import Run
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location
from bratskit.survival.estimate_record import Estimate


@dataclass(frozen=True, eq=False)
class Report:
    """`label` is the only text that may name the patient. `no_estimate` says why a known age gave no estimate."""

    label: str
    labels: sitk.Image
    anatomy: sitk.Image
    sequences: dict[Sequence, sitk.Image]
    run: Run
    warnings: list[str]
    changed_ml: float
    reviewed: bool
    measurements: Measurements
    planning: list[str]
    estimate: Estimate | None
    no_estimate: str

    def html(self) -> str:
        """One page that needs no other file."""
        from bratskit.report.page import report_html

        return report_html(self)

    def save(self, path: Location) -> None:
        with staged_file(Path(path)) as staged:
            staged.write_text(self.html(), "utf-8")
