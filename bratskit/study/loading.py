"""From what the user names to a Study."""

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.study.choosing import NEARLY_WHOLE
from bratskit.study.file_roles import (
    file_candidates,
    file_inventory,
    four_channel_inventory,
    refuse_unreadable_sequences,
)
from bratskit.study.files import StudyFile, path_of
from bratskit.study.folders import study_files
from bratskit.study.image_files import is_image_file
from bratskit.study.inventory import Candidate, Inventory, options_of
from bratskit.study.looks import Appearance, Looks
from bratskit.study.named import Named
from bratskit.study.nifti import lacks_orientation
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location, Study, require_enough

_SERIES_ID = re.compile(r"\d+([a-zA-Z]\d*)?")


def load_study(
    location: Location | None = None, *, appearance: Appearance | None = None, **named: Location | None
) -> Study:
    """Read a study by its names and headers and, if an `appearance` is given, by its voxels where those are silent.

    `bratskit.load_study` is this function with the shipped appearance model, and describes the other arguments.
    """
    chosen = {Sequence(key): value for key, value in named.items() if value}
    with take_inventory(location, chosen, appearance) as inventory:
        return read_study(inventory)


def require_settled(inventory: Inventory) -> None:
    """Refuse what would stop a run, as far as names and headers show."""
    if inventory.problem:
        raise inventory.problem
    others = [candidate for candidate in inventory.candidates if not candidate.traits.kind]
    require_enough(inventory.roles, options_of(others))
    for candidate in inventory.roles.values():
        candidate.check()


def read_study(inventory: Inventory) -> Study:
    """Read the images that have a role."""
    require_settled(inventory)
    roles = inventory.roles
    with ThreadPoolExecutor() as pool:
        images = dict(zip(roles, pool.map(lambda candidate: candidate.read(), roles.values()), strict=True))
    for sequence, image in images.items():
        if lacks_orientation(image):
            raise BratsError(
                f"The {sequence.display_name}'s NIfTI header has neither a qform nor an sform, so the tumor's side "
                "is unknown. Convert it from DICOM again, or save it with its affine."
            )
    return Study(
        images,
        sources={sequence: candidate.source for sequence, candidate in roles.items()},
        warnings=tuple(inventory.warnings),
        dicom=inventory.dicom,
        contrast_unknown=inventory.contrast_unknown,
        ordered_by_time=inventory.ordered_by_time,
        ids={sequence: candidate.id for sequence, candidate in roles.items()},
        unused=tuple(candidate.name for candidate in inventory.unused),
    )


@contextmanager
def take_inventory(
    location: Location | None, named: Mapping[Sequence, Location], appearance: Appearance | None = None
) -> Iterator[Inventory]:
    """What a study holds. Its candidates can be read for the length of the block."""
    with ExitStack() as stack:
        origin = Path(location) if location else None
        root, files = stack.enter_context(study_files(origin)) if origin else (Path(), [])
        if origin and files == [origin] and not is_image_file(origin):
            files = _series_of(origin)
            origin = origin if len(files) == 1 else root
        inventory = _inventory(origin, root, files, _sort_named(named, root, files, stack), Looks(appearance))
        if location and not (inventory.candidates or inventory.roles):
            damage = "".join(f" {warning}" for warning in inventory.warnings)
            raise BratsError(f"No study found in {location}: no image as DICOM, NIfTI, NRRD or MHA.{damage}")
        yield inventory


def _sort_named(named: Mapping[Sequence, Location], root: Path, files: list[StudyFile], stack: ExitStack) -> Named:
    # `inspect` lists files by their names within the study, so those work too.
    within = {path_of(file): file for file in files if is_image_file(file)} if named else {}
    choices = Named()
    for sequence, value in named.items():
        path = root / value if (root / value).is_file() else Path(value)
        if files and _SERIES_ID.fullmatch(str(value)):
            choices.series_ids[sequence] = str(value)
        elif root / value in within:
            choices.images[sequence] = within[root / value]
        elif is_image_file(path) and not path.is_dir():
            choices.images[sequence] = path
        else:
            inside = stack.enter_context(study_files(path))[1]
            choices.series_files[sequence] = _series_of(path) if inside == [path] else inside
    return choices


def _series_of(file: Path) -> list[StudyFile]:
    from bratskit.study.dicom.series import files_of_series  # pydicom is slow to import.

    return files_of_series(file)


def _inventory(origin: Path | None, root: Path, files: list[StudyFile], named: Named, looks: Looks) -> Inventory:
    """The image files where they make a study, since they were converted on purpose. Otherwise the DICOM series."""
    images = [file for file in files if is_image_file(file)]
    others = [file for file in files if not is_image_file(file)]
    found = file_candidates(root, images)
    recognised = {path for path, candidate in found.items() if candidate.traits.weighting}
    recognised.update(map(path_of, named.images.values()))

    warnings = []
    names_series = bool(named.series_ids or named.series_files)
    if names_series or (others and len(recognised) < NEARLY_WHOLE):
        dicom = _dicom_inventory(origin, others, named, looks)
        series_count = sum(bool(candidate.traits.weighting) for candidate in dicom.candidates)
        if names_series or series_count + len(named.images) > len(recognised) or (dicom.candidates and not found):
            dicom.candidates += _not_named(found, named)
            return dicom
        warnings = dicom.warnings if not found else []

    scans = [file for file in images if not found[path_of(file)].traits.kind]
    if len(scans) == 1 and not recognised and (channels := four_channel_inventory(scans[0])):
        return channels
    inventory = file_inventory(found, named.images, looks)
    if not inventory.problem and not named.images:
        refuse_unreadable_sequences(others, inventory.missing)
    inventory.warnings += warnings
    return inventory


def _dicom_inventory(origin: Path | None, files: list[StudyFile], named: Named, looks: Looks) -> Inventory:
    from bratskit.study.dicom.roles import dicom_inventory  # pydicom is slow to import.

    return dicom_inventory(origin, files, named, looks)


def _not_named(found: Mapping[Path, Candidate], named: Named) -> list[Candidate]:
    taken = {path_of(file).resolve() for file in named.images.values()}
    return [candidate for path, candidate in found.items() if path.resolve() not in taken]
