"""From what the user names to a Study."""

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.study.file_roles import file_candidate, file_inventory
from bratskit.study.folders import study_files
from bratskit.study.image_files import is_image_file
from bratskit.study.inventory import Inventory, listed, which_is_which
from bratskit.study.sequences import Sequence
from bratskit.study.study import MIN_SLICES, Location, Study, require_enough

_NEARLY_WHOLE = 3
_SERIES_ID = re.compile(r"\d+([a-zA-Z]\d*)?")


def load_study(location: Location | None = None, **named: Location | None) -> Study:
    """Read a study from a folder, a zip, a DICOMDIR or a four-channel file.

    `flair`, `t1`, `t1ce` and `t2` each name an image file, a folder with one DICOM series, or a series
    of `location` by its id. They take the place of `location`, or settle what is ambiguous in it.
    """
    with take_inventory(location, {Sequence(key): value for key, value in named.items() if value}) as inventory:
        return read_study(inventory)


def read_study(inventory: Inventory) -> Study:
    if inventory.problem:
        raise inventory.problem
    roles = inventory.roles
    require_enough(set(roles))
    with ThreadPoolExecutor() as pool:
        images = dict(zip(roles, pool.map(lambda candidate: candidate.read(), roles.values()), strict=True))
    return Study(
        images,
        {sequence: candidate.source for sequence, candidate in roles.items()},
        tuple(inventory.warnings),
        inventory.dicom,
        inventory.contrast_unknown,
        inventory.ordered_by_time,
    )


def _located(root: Path, name: Location) -> Path:
    """`inspect` lists files by their names within the study, so those work too."""
    return root / name if (root / name).is_file() else Path(name)


@contextmanager
def take_inventory(location: Location | None, named: Mapping[Sequence, Location]) -> Iterator[Inventory]:
    """What a study holds. Its candidates can be read for the length of the block."""
    with ExitStack() as stack:
        root, files = stack.enter_context(study_files(Path(location))) if location else (Path(), [])
        series_ids = {s: str(value) for s, value in named.items() if files and _SERIES_ID.fullmatch(str(value))}
        paths = {s: _located(root, value) for s, value in named.items() if s not in series_ids}
        series_folders = {sequence: path for sequence, path in paths.items() if path.is_dir()}
        image_paths = {sequence: path for sequence, path in paths.items() if sequence not in series_folders}

        images = [path for path in files if is_image_file(path)]
        others = [path for path in files if not is_image_file(path)]
        # One stray image beside DICOM files is no four-channel study.
        beside_dicom = len(images) == 1 and len(others) >= MIN_SLICES
        inventory = file_inventory(root, images, paths) if images and not beside_dicom else None
        has_study = inventory and (inventory.problem or len(inventory.roles) + len(paths) >= _NEARLY_WHOLE)
        if series_ids or series_folders or (others and not has_study):
            from bratskit.study.dicom.roles import dicom_inventory

            by_folder = {
                sequence: stack.enter_context(study_files(path))[1] for sequence, path in series_folders.items()
            }
            origin = Path(location) if location else None
            inventory = dicom_inventory(origin, others, series_ids, by_folder, set(image_paths)) or inventory
        if location and not (inventory and (inventory.roles or inventory.problem or named)):
            raise BratsError(f"No study found in {location}: no FLAIR, T1, T1ce or T2 as DICOM, NIfTI, NRRD or MHA.")
        inventory = inventory or Inventory([])
        inventory.roles |= {s: file_candidate(path, str(path), "chosen by the user") for s, path in image_paths.items()}
        _mind_unknown_images(inventory, is_guided=bool(named))
        yield inventory


def _mind_unknown_images(inventory: Inventory, is_guided: bool) -> None:
    """An image that went unrecognised may be a sequence that the study seems to lack."""
    unknown = [candidate for candidate in inventory.candidates if candidate.is_unknown]
    missing = [sequence for sequence in Sequence if sequence not in inventory.roles]
    if inventory.problem or not unknown:
        return
    if len(inventory.roles) >= _NEARLY_WHOLE or is_guided:
        inventory.warnings.append(f"Not recognised, and left unused: {listed(unknown)}.")
    else:
        message = f"Some sequences were not found, and these images were not recognised: {listed(unknown)}."
        inventory.problem = BratsError(message, *which_is_which(missing, unknown))
