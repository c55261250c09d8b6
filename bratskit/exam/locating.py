"""An exam's anatomy, and its tumor's location."""

from collections.abc import Hashable
from threading import Lock
from typing import TYPE_CHECKING

from bratskit.anatomy.brain_map import BrainMap
from bratskit.anatomy.location import TumorLocation, locate
from bratskit.anatomy.sites import tumor_box
from bratskit.segmentation.changes import mask_digest
from bratskit.spatial.geometry import Grid

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam

# A report asks for the location and for the plan, perhaps from two threads, and each edit of the plan is a new exam.
_last_map: dict[Hashable, BrainMap] = {}
_making = Lock()


def anatomy_key(exam: "Exam") -> Hashable:
    """Equal for two exams that have the same brain map."""
    place = tuple(Grid.of(exam.labels).affine.round(3).ravel().tolist())
    return mask_digest(exam.labels), mask_digest(exam.anatomy), place, frozenset(exam.sequences)


def brain_map_of(exam: "Exam") -> BrainMap:
    """From the aligned 1 mm images where the exam has them, and else from its 2 mm image."""
    # Slicer's own process lacks what this imports, and is always given the map.
    from bratskit.anatomy.mapping import map_brain

    key = anatomy_key(exam)
    with _making:
        if key not in _last_map:
            _last_map.clear()
            if exam.sequences and exam.brain is not None:
                _last_map[key] = map_brain(exam.sequences, exam.brain, exam.labels)
            else:
                _last_map[key] = map_brain({exam.run.reference: exam.anatomy}, exam.anatomy, exam.labels)
        return _last_map[key]


def location_of(exam: "Exam", brain_map: BrainMap | None = None) -> TumorLocation:
    """The lesions are those of the exam's measurements."""
    tumor_box(exam.labels)
    return locate(brain_map or brain_map_of(exam), exam.labels, exam.measure().lesions)
