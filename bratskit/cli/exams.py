"""The exams on a command line: result folders, or studies with masks that were made elsewhere."""

from argparse import ArgumentParser, Namespace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import MaskFile
from bratskit.base.conventions import LabelConvention
from bratskit.base.errors import BratsError
from bratskit.cli import options
from bratskit.cli.studies import NamedStudy, add_sequence_options, named_sequences

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam
    from bratskit.segmentation.segmenter import Segmenter

RESULT_HELP = "a result folder; a mask file that lies beside its study; or a study, with --segmentation"
_SEVERAL_HELP = ". For several studies: a folder with an entry of each one's name, or a pattern, as '*_seg.nii.gz'"


def add_mask_options(parser: ArgumentParser) -> None:
    """How to read the masks that the command is given."""
    text = "which of a result's two mask files counts, where both were edited"
    parser.add_argument("--mask", type=MaskFile, choices=list(MaskFile), help=text)
    text = "what the values of a mask from another tool mean, where they alone do not say"
    parser.add_argument("--labels", type=LabelConvention, choices=list(LabelConvention), help=text)


def add_segmentation_option(parser: ArgumentParser, several: bool = False) -> None:
    text = "a mask or a result folder; without it, the study is segmented first"
    parser.add_argument("--segmentation", type=Path, metavar="SEG", help=text + _SEVERAL_HELP if several else text)
    add_mask_options(parser)


def add_exam_argument(parser: ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="RESULT", help=RESULT_HELP)
    parser.add_argument("--segmentation", type=Path, metavar="SEG", help="the mask of the study given as RESULT")
    add_mask_options(parser)
    add_sequence_options(parser)
    options.add_preparation_options(parser)


def exam_from(arguments: Namespace, with_aligned: bool = True) -> "Exam":
    """The exam of a command that has `add_exam_argument`."""
    if arguments.segmentation:
        study = NamedStudy(arguments.result, named_sequences(arguments))
        return exam_of_study(study, arguments.segmentation, arguments)
    return open_exam(arguments.result, arguments, with_aligned)


def folder_from(arguments: Namespace) -> Path:
    """The result folder in which such a command stores something."""
    from bratskit.storage.result_folder import result_folder_of

    if folder := result_folder_of(arguments.segmentation or arguments.result):
        return folder
    raise BratsError(
        f"{arguments.result} is not a result folder, so nothing can be stored in it. "
        "`bratskit run STUDY --segmentation MASK -o RESULT` makes one of a mask."
    )


def open_exam(location: Path, arguments: Namespace, with_aligned: bool = True) -> "Exam":
    from bratskit.storage.opening import exam_of_mask_file
    from bratskit.storage.result_folder import load_result, result_folder_of

    if result_folder_of(location) or not location.is_file():
        return load_result(location, with_aligned, mask=arguments.mask)
    return exam_of_mask_file(
        location, labels=arguments.labels, bias_correction=arguments.n4, trust_roles=arguments.trust_roles
    )


def exam_of_study(study: NamedStudy, mask: Path, arguments: Namespace) -> "Exam":
    """A study with a mask file or a result. A result that holds its images may stand in for the study as well."""
    from bratskit.exam.pairing import with_study
    from bratskit.storage.opening import exam_of_mask_file
    from bratskit.storage.result_folder import load_result, result_folder_of

    preparation = {"bias_correction": arguments.n4, "trust_roles": arguments.trust_roles}
    folder = result_folder_of(mask)
    if not folder:
        return exam_of_mask_file(mask, study.load(), labels=arguments.labels, **preparation)
    exam = load_result(mask, mask=arguments.mask)
    is_its_own_study = study.location and result_folder_of(study.location) and folder.samefile(study.location)
    if is_its_own_study and exam.sequences and exam.run.bias_corrected >= arguments.n4:
        return exam
    return with_study(exam, study.load(), **preparation)


class StudyExams:
    """For commands whose studies come with `--segmentation`, are results themselves, or are segmented first."""

    def __init__(self, arguments: Namespace, studies: list[NamedStudy]) -> None:
        self._arguments = arguments
        self._count = len(studies)

    @cached_property
    def _segmenter(self) -> "Segmenter":
        return options.segmenter_from(self._arguments, self._count)

    def of(self, study: NamedStudy) -> "Exam":
        from bratskit.exam.exam import Exam
        from bratskit.storage.layout import is_result_folder

        if self._arguments.segmentation:
            return exam_of_study(study, self._mask_of(study, self._arguments.segmentation), self._arguments)
        if study.location and is_result_folder(study.location):
            return exam_of_study(study, study.location, self._arguments)
        return Exam.from_segmentation(self._segmenter.segment(study.load))

    def _mask_of(self, study: NamedStudy, given: Path) -> Path:
        from bratskit.storage.layout import is_result_folder
        from bratskit.study.image_files import image_stem

        if given.is_file() or is_result_folder(given):
            if self._count > 1:
                raise BratsError(f"{given} is one mask, but there are several studies. See --segmentation in --help.")
            return given
        found = []
        if given.is_dir():
            names = (study.name, f"{study.name}.seg", f"{study.name}_seg")
            found = [path for path in given.iterdir() if image_stem(path) in names]
        elif study.location and not given.is_absolute():
            found = list(study.location.glob(str(given)))
        if len(found) != 1:
            raise BratsError(f"{given} gives {len(found)} masks for {study.name}, where one is needed.")
        return found[0]
