"""The exam of whatever a user names as a mask: a result folder, or someone else's file together with its study."""

from pathlib import Path

from bratskit.base.conventions import LabelConvention
from bratskit.base.errors import BratsError, Choice
from bratskit.exam.exam import Exam
from bratskit.formats.seg_nrrd import other_segments
from bratskit.preprocessing.recognition import load_study
from bratskit.segmentation.segments import ExtraSegment
from bratskit.spatial.geometry import Grid
from bratskit.storage.result_folder import load_mask
from bratskit.study.image_files import read_image
from bratskit.study.study import Study

_GIVE_THE_STUDY = Choice("segmentation", "use it with a study that you name in its place")


def exam_of_mask_file(
    path: Path,
    study: Study | None = None,
    *,
    labels: LabelConvention | None = None,
    bias_correction: bool = False,
    trust_roles: bool = False,
) -> Exam:
    """Without a `study`, it is the one in the mask's own folder, as public data sets keep them."""
    mask = load_mask(path, labels=labels)
    study = study or _study_beside(path, Grid.of(mask))
    exam = Exam.from_study(study, mask, bias_correction=bias_correction, trust_roles=trust_roles)
    return exam.with_work(extra_segments=extra_segments_of(path))


def extra_segments_of(path: Path) -> tuple[ExtraSegment, ...]:
    """The segments of a mask file that are no part of the tumor."""
    return other_segments(read_image(path)) if path.suffix.lower() == ".nrrd" else ()


def _study_beside(path: Path, grid: Grid) -> Study:
    lacks_study = BratsError(f"{path} is a mask alone, and its folder holds no one study on its grid.", _GIVE_THE_STUDY)
    try:
        study = load_study(path.parent)
    except BratsError as error:
        raise lacks_study from error
    if not Grid.of(study.images[study.reference]).contains_lattice(grid):
        raise lacks_study
    return study
