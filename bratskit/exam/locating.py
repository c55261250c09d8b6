"""An exam's anatomy, and its tumor's location."""

from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import TYPE_CHECKING

from bratskit import __version__
from bratskit.anatomy.brain_map import BrainMap
from bratskit.anatomy.location import TumorLocation, locate
from bratskit.anatomy.sites import tumor_box
from bratskit.formats.brain_map_file import KeptMap, read_kept_map
from bratskit.segmentation.changes import mask_digest
from bratskit.spatial.geometry import Grid

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam

# A report asks for the location and for the plan, perhaps from two threads, and each edit of the plan is a new exam.
_last_map: dict[Hashable, KeptMap] = {}
_making = Lock()


def anatomy_key(exam: "Exam") -> Hashable:
    """Equal for two exams that have the same brain map."""
    return _made_for(exam), frozenset(exam.sequences)


def brain_map_of(exam: "Exam") -> BrainMap:
    """The one that the exam's result keeps, if it still fits; else from its 1 mm images, or from its 2 mm image."""
    key = anatomy_key(exam)
    with _making:
        if key not in _last_map:
            _last_map.clear()
            _last_map[key] = _from_file(exam) or _fitted(exam)
        return _last_map[key].brain_map


def map_at_hand(exam: "Exam") -> KeptMap | None:
    """The exam's map, where it takes no fitting. Later exams of the same anatomy get it too."""
    key = anatomy_key(exam)
    with _making:
        if key not in _last_map and (kept := _from_file(exam)):
            _last_map.clear()
            _last_map[key] = kept
        return _last_map.get(key)


def _made_for(exam: "Exam") -> str:
    # Adding zero turns -0.0 into 0.0.
    place = (Grid.of(exam.labels).affine.round(3) + 0.0).ravel().tolist()
    return f"{__version__} {mask_digest(exam.labels)} {mask_digest(exam.anatomy)} {place}"


def _from_file(exam: "Exam") -> KeptMap | None:
    """A map that was fitted to more images than the exam now has is the better one."""
    kept = read_kept_map(exam.brain_map_file) if exam.brain_map_file else None
    fits = kept and kept.made_for == _made_for(exam) and set(exam.sequences) <= set(kept.sequences)
    return kept if fits else None


def _fitted(exam: "Exam") -> KeptMap:
    # Slicer's own process lacks what this imports, and is always given the map.
    from bratskit.anatomy.mapping import map_brain

    if exam.sequences and exam.brain is not None:
        return KeptMap(_made_for(exam), tuple(exam.sequences), map_brain(exam.sequences, exam.brain, exam.labels))
    return KeptMap(_made_for(exam), (), map_brain({exam.run.reference: exam.anatomy}, exam.anatomy, exam.labels))


def location_of(exam: "Exam", brain_map: BrainMap | None = None) -> TumorLocation:
    """The lesions are those of the exam's measurements."""
    tumor_box(exam.labels)
    with ThreadPoolExecutor(1) as beside:
        measuring = beside.submit(exam.measure)
        brain_map = brain_map or brain_map_of(exam)
    return locate(brain_map, exam.labels, measuring.result().lesions)
