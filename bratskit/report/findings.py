"""The findings in plain sentences, and a draft of the impression. Neither names a diagnosis."""

from collections.abc import Collection

from bratskit.analysis.measurements import Measurements
from bratskit.anatomy.wording import NOTABLE_SHIFT_MM, listed, region_words, shift_words
from bratskit.base.choices import Basis, DiameterKind
from bratskit.report.report import Report
from bratskit.report.wording import (
    BASIS_WORDS,
    EDEMA_WORDS,
    area_words,
    sentence,
    size_words,
    volume_headings,
    volume_words,
)

NO_TUMOR = "No tumor was outlined."
_SIDE_WORDS = {"left": "left-sided", "right": "right-sided", "both": "bilateral"}
_MOST_DESCRIBED = 3


def findings_of(report: Report) -> list[str]:
    """One paragraph each on the location, each measured lesion, the volumes and the change."""
    found = report.measurements
    change = [" ".join(report.course.findings)] if report.course and report.course.findings else []
    cavity = [f"The resection cavity measures {volume_words(found.cavity_ml)}."] if found.cavity_ml else []
    if not _has_tumor(found):
        return [NO_TUMOR, *cavity, *change]
    # In a tumor with few lesions each has its own sentence. Where there are many, page one has no room for that.
    described = range(1, len(found.lesions) + 1) if len(found.lesions) <= _MOST_DESCRIBED else found.drawn
    lesions = [_lesion_sentence(report, number) for number in sorted(described, key=report.lesion_number)]
    summary = " ".join([*_other_lesions(report, described), *_sums(found), *_chosen_by_hand(report)])
    volumes = " ".join([_volume_sentences(report), *cavity])
    return [text for text in (_location_sentence(report), *lesions, summary, volumes, *change) if text]


def draft_impression(report: Report) -> list[str]:
    """The verdict, if there are earlier exams, and the tumor in brief."""
    verdict = [report.course.impression] if report.course and report.course.impression else []
    found = report.measurements
    if not _has_tumor(found):
        return [*verdict, f"{NO_TUMOR} This does not rule one out."]

    sentences = [*_tumor_in_brief(report), *_new_in_brief(report)]
    if whole_ml := found.volumes_ml["whole"]:
        sentences.append(_extent_in_brief(found, volume_words(whole_ml, bool(report.run.cut_by))))
    if report.location and abs(report.location.leftward_shift_mm) >= NOTABLE_SHIFT_MM:
        sentences.append(f"there is {shift_words(report.location.leftward_shift_mm)}")
    return [*verdict, " ".join(map(sentence, sentences))]


def _tumor_in_brief(report: Report) -> list[str]:
    found = report.measurements
    place = region_words(report.location.described) if report.location else _SIDE_WORDS.get(found.side or "", "")
    kind = _kind_of_tumor(found)
    tumor = f"{place} {kind}".strip()
    if not found.lesions:
        return [tumor]
    basis = found.lesions[found.drawn[0] - 1 if found.drawn else 0].basis
    numbers = [number for number, lesion in enumerate(found.lesions, 1) if lesion.basis is basis]
    largest = _largest_of(found, numbers)
    size = size_words(found.lesions[largest - 1])
    if report.run.cut_by:
        size = f"at least {size}"
    if len(numbers) == 1:
        return [f"{tumor} of {size}"]
    if len({lesion_place(report, number) for number in numbers}) == 1:
        return [f"{tumor} in {len(numbers)} lesions", f"the largest measures {size}"]
    return [f"{kind} in {len(numbers)} lesions", f"the largest ({lesion_place(report, largest)}) measures {size}"]


def _new_in_brief(report: Report) -> list[str]:
    """Nothing, where the verdict's reason names them all already."""
    course = report.course
    if not course or set(course.new_lesions) <= set(course.named_lesions):
        return []
    new = [str(number) for number in sorted(course.new_lesions)]
    if len(new) > _MOST_DESCRIBED:
        return [f"{len(new)} lesions are new"]
    if len(new) > 1:
        return [f"lesions {listed(new)} are new"]
    return [f"lesion {number} is new" for number in new]


def _extent_in_brief(found: Measurements, whole: str) -> str:
    enhancing_ml = found.volumes_ml["enhancing"]
    if enhancing_ml and found.basis is Basis.FLAIR:
        return f"the volume is {whole}, of which {volume_words(enhancing_ml)} enhances"
    if enhancing_ml and found.volumes_ml["edema"]:
        return f"with the surrounding {EDEMA_WORDS.lower()}, the volume is {whole}"
    return f"the volume is {whole}"


def _largest_of(found: Measurements, numbers: Collection[int]) -> int:
    return max(numbers, key=lambda number: found.lesions[number - 1].product_mm2)


def lesion_place(report: Report, number: int) -> str:
    """As in "left frontal" or, without the atlas, "left"."""
    if report.location:
        return region_words(report.location.lesions[number - 1])
    side = report.measurements.side_of(report.measurements.lesions[number - 1])
    return "bilateral" if side == "both" else side or "side unknown"


def _has_tumor(found: Measurements) -> bool:
    return any(found.volumes_ml.values())


def _kind_of_tumor(found: Measurements) -> str:
    enhancing_ml = found.volumes_ml["enhancing"]
    if enhancing_ml is None:
        return "tumor (enhancement not assessed)"
    if not enhancing_ml:
        return "non-enhancing tumor"
    if found.basis is Basis.FLAIR:
        is_mostly_unenhancing = 2 * enhancing_ml < (found.volumes_ml["whole"] or 0)
        return "mostly non-enhancing tumor" if is_mostly_unenhancing else "tumor"
    is_rim = bool(found.lesions) and all(lesion.is_rim_only for lesion in found.lesions)
    return "rim-enhancing tumor" if is_rim else "enhancing tumor"


def _location_sentence(report: Report) -> str:
    if report.location:
        return report.location.summary
    side = _SIDE_WORDS.get(report.measurements.side or "")
    return f"The tumor is {side}. {report.no_location}" if side else report.no_location


def _lesion_sentence(report: Report, number: int) -> str:
    found = report.measurements
    lesion = found.lesions[number - 1]
    kind = "rim-enhancing" if lesion.is_rim_only else BASIS_WORDS[lesion.basis]
    text = f"Lesion {report.lesion_number(number)} ({lesion_place(report, number)}, {kind})"
    text += f" measures {size_words(lesion)} in the {found.plane} plane"
    if len(lesion.set_by_hand) == len(DiameterKind):
        text += ", as measured by hand"
    elif lesion.set_by_hand:
        text += f", with the {lesion.set_by_hand[0]} diameter set by hand"
    if number in found.targets:
        return f"{text}, and is a RANO target."
    if not lesion.is_measurable:
        return f"{text}. It is not measurable by RANO 2.0."
    if lesion.is_rim_only and not found.targets_by_hand:
        return f"{text}. It is not a RANO target, as its rim has no measurable nodule."
    return f"{text}. It is not a target."


def _other_lesions(report: Report, described: Collection[int]) -> list[str]:
    found = report.measurements
    others = [number for number in range(1, len(found.lesions) + 1) if number not in described]
    if not others:
        return []
    largest = _largest_of(found, others)
    size = size_words(found.lesions[largest - 1])
    which = f"lesion {report.lesion_number(largest)} ({lesion_place(report, largest)}, {size})"
    if not described:
        return [f"There are {len(others)} lesions, and none is measurable by RANO 2.0. The largest is {which}."]
    if len(others) == 1:
        return [f"There is one more, {which}, which is not a target."]
    return [f"There are {len(others)} more lesions, which are not targets. The largest is {which}."]


def _sums(found: Measurements) -> list[str]:
    if not found.targets:
        return []
    sums = [
        f"{area_words(mm2)} ({BASIS_WORDS[basis]})" if len(found.sums_mm2) > 1 else area_words(mm2)
        for basis, mm2 in found.sums_mm2.items()
    ]
    return [f"The sum of the products of the targets' diameters is {listed(sums)}."]


def _chosen_by_hand(report: Report) -> list[str]:
    found = report.measurements
    sentences = []
    if report.is_basis_by_hand:
        sentences.append(f"The reader chose to measure {listed([BASIS_WORDS[k] for k in found.basis.kinds])} lesions.")
    if found.targets_by_hand:
        sentences.append("The targets were chosen by hand." if found.targets else "The reader chose no target.")
    return sentences


def _volume_sentences(report: Report) -> str:
    found = report.measurements
    volumes = found.volumes_ml
    is_cut_off = bool(report.run.cut_by)
    names = volume_headings(found)
    parts = [
        f"{names[key].lower()} {volume_words(ml, is_cut_off)}"
        for key in ("enhancing", "necrosis", "edema")
        if (ml := volumes[key])
    ]
    whole_ml = volumes["whole"]
    if whole_ml is None:
        return f"{sentence(listed(parts))} Without a FLAIR or a T2, the extent of edema is not known."
    text = f"The whole abnormality measures {volume_words(whole_ml, is_cut_off)}"
    text += f": {', '.join(parts)}." if len(parts) > 1 else "."
    if volumes["enhancing"] is None:
        return f"{text} Without a contrast-enhanced T1, enhancement was not assessed."
    return text if volumes["enhancing"] else f"{text} No enhancing tumor was outlined."
