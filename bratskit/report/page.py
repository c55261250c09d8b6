"""One self-contained HTML page about a result."""

import base64
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import jinja2
import SimpleITK as sitk
from PIL import Image

from bratskit import __version__
from bratskit.analysis.focus import tumor_focus
from bratskit.base.choices import DISCLAIMER, Basis, Plane
from bratskit.rendering.overlay import slice_picture
from bratskit.rendering.solid_view import solid_views
from bratskit.report.report import Report
from bratskit.segmentation.labels import labels_in
from bratskit.segmentation.naming import namings
from bratskit.study.sequences import Sequence
from bratskit.survival.plot import survival_svg
from bratskit.survival.wording import describe_estimate

_LESIONS_LISTED = 10


def _data_uris(pictures: Iterable[Image.Image]) -> list[str]:
    uris = []
    for picture in pictures:
        picture.save(encoded := BytesIO(), "PNG", compress_level=3)
        uris.append(f"data:image/png;base64,{base64.b64encode(encoded.getvalue()).decode()}")
    return uris


def _shown_images(report: Report) -> dict[Sequence, sitk.Image]:
    """The reference, then the sequence that shows edema best."""
    reference = report.run.reference
    second = Sequence.FLAIR if Sequence.FLAIR in report.sequences else Sequence.T2
    images = {sequence: report.sequences[sequence] for sequence in (reference, second) if sequence in report.sequences}
    return images or {reference: report.anatomy}


def _slices(report: Report) -> list[Image.Image]:
    """Two sequences in three planes. The measured plane goes through the first target, and shows its diameters."""
    found = report.measurements
    images = _shown_images(report)
    measured_on = report.run.reference if found.basis is Basis.ENHANCING else list(images)[-1]
    target = found.lesions[found.targets[0] - 1] if found.targets else None
    point = target.long.mean(0) if target else tumor_focus(report.labels)
    pictures = []
    for sequence, image in images.items():
        for plane in Plane:
            is_measured = sequence is measured_on and plane is found.plane
            lines = [target.long, target.perpendicular] if target and is_measured else []
            caption = f"{sequence.display_name}, {plane}"
            pictures.append(slice_picture(image, report.labels, plane, point, caption, lines))
    return pictures


def report_html(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    found = report.measurements
    names = namings(report.labels)
    shown_labels = sorted({*report.run.segments, *labels_in(sitk.GetArrayViewFromImage(report.labels))})
    numbers = range(1, len(found.lesions) + 1)
    return environment.get_template("report.html").render(
        report=report,
        run=report.run,
        found=found,
        notice=DISCLAIMER,
        version=__version__,
        slices=_data_uris(_slices(report)),
        solids=_data_uris(solid_views(report.anatomy, report.labels, found.side)),
        legend={names[label].name: label.colour for label in shown_labels},
        lesions=[found.lesion_record(n) for n in numbers if n <= _LESIONS_LISTED or n in found.targets],
        describe_estimate=describe_estimate,
        survival_svg=survival_svg,
    )
