"""What follows page one: the timeline, measurements, location, plan, survival and methods."""

from bratskit import __version__
from bratskit.analysis.focus import tumor_focus
from bratskit.anatomy.brain_map import ATLAS_NOTE
from bratskit.base.choices import Basis, Plane
from bratskit.rendering.encoding import jpeg
from bratskit.rendering.overlay import slice_picture
from bratskit.rendering.solid_view import solid_views
from bratskit.report.blocks import Block, Chart, Facts, Picture, Pictures, Section, Table, Text, Tone
from bratskit.report.findings import lesion_place
from bratskit.report.key_images import shown_images
from bratskit.report.plan_pictures import plan_pictures
from bratskit.report.report import Report
from bratskit.report.wording import BASIS_WORDS, TIMES, area_words, counted, size_words, volume_headings, volume_words
from bratskit.segmentation.naming import REGION_NAMES
from bratskit.segmentation.run import Run, SequenceRecord
from bratskit.spatial.geometry import flip_ras_lps
from bratskit.survival.plot import survival_svg
from bratskit.survival.wording import describe_estimate

_LESIONS_LISTED = 10


def detail_sections(report: Report) -> tuple[Section, ...]:
    """Those that have something to say."""
    sections = (
        *(report.course.sections if report.course else ()),
        Section("Measurements", (*_volumes(report), *_lesions(report))),
        Section("Location", _location(report)),
        Section("Plan", _plan(report)),
        Section("Survival", _survival(report)),
        Section("Methods", _methods(report)),
    )
    return tuple(section for section in sections if section.blocks)


def listed_lesions(report: Report) -> list[int]:
    """The numbers of the largest lesions and of every target, in the order of their numbers in the report."""
    found = report.measurements
    numbers = [n for n in range(1, len(found.lesions) + 1) if n <= _LESIONS_LISTED or n in found.targets]
    return sorted(numbers, key=report.lesion_number)


def _volumes(report: Report) -> list[Block]:
    found = report.measurements
    cells = {
        volume_headings(found)[key]: "not assessed" if ml is None else volume_words(ml, bool(report.run.cut_by))
        for key, ml in found.volumes_ml.items()
    }
    if found.cavity_ml:
        cells["Cavity"] = volume_words(found.cavity_ml)
    note = "The tumor core is the whole tumor without the edema or infiltration."
    return [Table(tuple(cells), (tuple(cells.values()),)), Text((note,), Tone.NOTE)]


def _lesions(report: Report) -> list[Block]:
    found = report.measurements
    rows = []
    for number in listed_lesions(report):
        lesion = found.lesions[number - 1]
        cells = (
            str(report.lesion_number(number)),
            lesion_place(report, number),
            BASIS_WORDS[lesion.basis],
            size_words(lesion),
            area_words(lesion.product_mm2),
            volume_words(lesion.volume_ml),
            found.notes_on(number),
        )
        rows.append(cells)
    if not rows:
        return []
    note = f"Diameters are in the {found.plane} plane; the slices are {round(found.slice_mm, 1):g} mm thick."
    if Basis.ENHANCING in found.sums_mm2:
        note += " An enhancing lesion's diameters and volume include the core that it encloses."
    if len(rows) < len(found.lesions):
        note += f" Not listed: {counted(len(found.lesions) - len(rows), 'smaller lesion')}."
    headings = ("Lesion", "Site", "Kind", "Diameters", "Product", "Volume", "RANO 2.0")
    return [Table(headings, tuple(rows)), Text((note,), Tone.NOTE)]


def _location(report: Report) -> tuple[Block, ...]:
    if not any(report.measurements.volumes_ml.values()):
        return ()
    images = shown_images(report)
    sequence = list(images)[-1 if report.measurements.basis is Basis.FLAIR else 0]
    focus = tumor_focus(report.labels)
    pictures = []
    for plane in Plane:
        caption = f"{sequence.display_name}, {plane}"
        pictures.append(Picture(jpeg(slice_picture(images[sequence], report.labels, plane, focus, caption)), caption))
    for solid in solid_views(report.anatomy, report.labels, report.measurements.side):
        pictures.append(Picture(jpeg(solid), "The tumor in 3D, inside the brain"))
    caption = (
        "The whole brain through the tumor's centre, and the tumor in 3D. The colours are those of the key images."
    )
    overview = Pictures(tuple(pictures), len(Plane), caption)
    if not report.location:
        return (overview,)
    described = ("Part described", REGION_NAMES[report.location.described_region])
    return (Facts((described, *report.location.facts())), Text((ATLAS_NOTE,), Tone.NOTE), overview)


def _plan(report: Report) -> tuple[Block, ...]:
    blocks: list[Block] = []
    if plan := report.plan:
        ends = {"Entry": plan.entry, "Target": plan.target}
        rows = [(name, "R {:.1f}, A {:.1f}, S {:.1f} mm".format(*flip_ras_lps(point))) for name, point in ends.items()]
        blocks.append(Facts((*rows, ("Instrument", f"{2 * plan.radius_mm:g} mm wide"))))
    if report.planning:
        blocks.append(Text(tuple(report.planning)))
    if pictures := plan_pictures(report):
        blocks.append(pictures)
    return tuple(blocks)


def _survival(report: Report) -> tuple[Block, ...]:
    estimate = report.estimate
    if not estimate:
        return (Text((report.no_estimate,)),) if report.no_estimate else ()
    chart = Chart(survival_svg(estimate), "The share alive, by days from surgery", width_mm=115)
    return (chart, Facts(tuple(describe_estimate(estimate, with_classes=False).items())))


def _methods(report: Report) -> tuple[Block, ...]:
    run = report.run
    rows = tuple((sequence.display_name, *_sequence_cells(facts)) for sequence, facts in run.sequences.items())
    skull = "the skull was removed by bratskit" if run.skull_removed else "the images came without skull"
    lines = [f"The brain measures {run.brain_volume_ml:.0f} mL; {skull}.", _maker(run)]
    if report.quality:
        lines.append(report.quality.sentence)
    if report.estimate:
        lines.append(f"Survival model: {report.estimate.model}.")
    versions = ", ".join(f"{name} {number.split('-')[0]}" for name, number in run.versions.items())
    lines.append(f"Processed with {versions}. Report by bratskit {__version__}.")
    return (
        Table(("Sequence", "Recognised from", "Voxels", "Motion corrected"), rows),
        Text((" ".join(lines),), Tone.NOTE),
    )


def _sequence_cells(facts: SequenceRecord) -> tuple[str, str, str]:
    voxels = f" {TIMES} ".join(f"{round(mm, 2):g}" for mm in facts.spacing_mm)
    motion = f"{facts.motion.translation_mm:.1f} mm, {facts.motion.rotation_degrees:.1f}°"
    return (facts.source, f"{voxels} mm", motion if facts.was_moved else "none")


def _maker(run: Run) -> str:
    if not run.model or not run.device:
        return "The outline was made outside bratskit."
    weights = ", ".join(f"{name} {digest[:12]}" for name, digest in run.weights_sha256.items())
    device = f"{run.device.upper()} ({run.precision})"
    return f"The outline is from the model {run.model}, run on {device} with weights {weights}."
