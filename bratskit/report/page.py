"""One self-contained HTML page about a result."""

import base64
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from bratskit import __version__
from bratskit.analysis.focus import tumor_focus
from bratskit.analysis.measurements import lesion_notes
from bratskit.base.choices import DISCLAIMER, Basis, Plane
from bratskit.rendering.overlay import slice_picture
from bratskit.rendering.solid_view import solid_views
from bratskit.segmentation.labels import Label
from bratskit.segmentation.stored import StoredResult
from bratskit.segmentation.volumes import VOLUME_NAMES
from bratskit.spatial.geometry import flip_ras_lps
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


def _slices(result: StoredResult, measured: dict[str, Any]) -> list[Image.Image]:
    """Two sequences in three planes. The measured plane goes through the first target, and shows its diameters."""
    reference = Sequence(result.summary["reference"])
    second = Sequence.FLAIR if Sequence.FLAIR in result.sequences else Sequence.T2
    images = {s: result.sequences[s] for s in (reference, second) if s in result.sequences} or {
        reference: result.anatomy
    }
    targets = [lesion for lesion in measured["lesions"] if lesion["target"]][:1]
    lines = [
        flip_ras_lps(lesion[f"{name}_diameter_ras_mm"]) for lesion in targets for name in ("long", "perpendicular")
    ]
    point = np.mean(lines[0], axis=0) if lines else tumor_focus(result.labels)
    measured_on = reference if measured["basis"] == Basis.ENHANCING else list(images)[-1]
    return [
        slice_picture(
            image,
            result.labels,
            plane,
            point,
            f"{s.display_name}, {plane}",
            lines * (s is measured_on and plane == measured["plane"]),
        )
        for s, image in images.items()
        for plane in Plane
    ]


def report_html(
    result: StoredResult, measured: dict[str, Any], survival: dict[str, Any] | str | None = None, label: str = ""
) -> str:
    """`measured` is as `Measurements.as_json` gives it; `survival` is an estimate, or the reason for none.

    The page names the patient only through `label`.
    """
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("report.html").render(
        label=label,
        notice=DISCLAIMER,
        version=__version__,
        summary=result.summary,
        changed_ml=result.changed_ml,
        reviewed=result.reviewed,
        slices=_data_uris(_slices(result, measured)),
        solids=_data_uris(solid_views(result.anatomy, result.labels, measured["side"])),
        legend=[*result.segments, *([Label.CAVITY] if measured["cavity_ml"] else [])],
        measured=measured,
        volume_names=VOLUME_NAMES,
        sequence_names={sequence: sequence.display_name for sequence in Sequence},
        lesions_listed=_LESIONS_LISTED,
        lesion_notes=lesion_notes,
        survival=survival,
        describe_estimate=describe_estimate,
        survival_svg=survival_svg,
    )
