"""A study together with its mask, for the commands that work on both."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.errors import BratsError
from bratskit.cli import options
from bratskit.cli.printing import print_warnings

if TYPE_CHECKING:
    import SimpleITK as sitk

    from bratskit.preprocessing.prepare import PreparedStudy
    from bratskit.segmentation.segmenter import Segmenter
    from bratskit.study.sequences import Sequence
    from bratskit.study.study import Study


def add_segmentation_option(parser: ArgumentParser, several: bool = False) -> None:
    text = "a mask or a result folder; without it, the study is segmented first"
    more = (
        ". For several studies: a folder with an entry of each one's name, or a pattern inside each, as '*_seg.nii.gz'"
    )
    parser.add_argument("--segmentation", type=Path, metavar="SEG", help=text + more * several)


class MaskedStudy:
    """Reads, aligns and segments only as far as what is asked for needs."""

    def __init__(
        self,
        arguments: Namespace,
        name: str,
        load: Callable[[], "Study"],
        segmenter: Callable[[], "Segmenter"],
        folder: Path | None,
    ) -> None:
        self.name, self._folder = name, folder
        self._arguments, self._load, self._segmenter = arguments, load, segmenter

    @cached_property
    def study(self) -> "Study":
        return self._load()

    @cached_property
    def _prepared(self) -> "PreparedStudy":
        from bratskit.preprocessing.prepare import prepare

        prepared = prepare(self.study, bias_correction=self._arguments.n4, trust_roles=self._arguments.trust_roles)
        print_warnings(prepared.warnings, f"{self.name}: ")
        return prepared

    def images(self) -> "dict[Sequence, sitk.Image]":
        return self._prepared.images()

    @cached_property
    def mask(self) -> "sitk.Image":
        from bratskit.storage.result_folder import load_mask

        if self._arguments.segmentation:
            return load_mask(self._mask_path(self._arguments.segmentation))
        return self._segmenter().segment(self._prepared).labels

    def _mask_path(self, given: Path) -> Path:
        from bratskit.storage.result_folder import is_result_folder
        from bratskit.study.image_files import image_stem

        is_one_mask = given.is_file() or is_result_folder(given)
        if len(options.study_paths(self._arguments)) > 1:
            if is_one_mask:
                raise BratsError(f"{given} is one mask, but there are several studies. See --segmentation in --help.")
        elif is_one_mask:
            return given
        if given.is_dir():
            found = [
                path
                for path in given.iterdir()
                if image_stem(path) in (self.name, f"{self.name}.seg", f"{self.name}_seg")
            ]
        else:
            found = list(self._folder.glob(str(given))) if self._folder and not given.is_absolute() else []
        if len(found) != 1:
            raise BratsError(f"{given} gives {len(found)} masks for {self.name}, where one is needed.")
        return found[0]


def masked_studies(arguments: Namespace) -> Iterator[MaskedStudy]:
    segmenter = cache(lambda: options.segmenter_from(arguments))
    for (name, load), folder in zip_longest(options.study_loaders(arguments), options.study_paths(arguments)):
        yield MaskedStudy(arguments, name, load, segmenter, folder)
