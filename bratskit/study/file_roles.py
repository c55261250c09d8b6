"""Giving image files their roles."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.study.choosing import choose_roles
from bratskit.study.files import StudyFile, path_of
from bratskit.study.image_files import image_stem, read_image, read_volume, split_channels
from bratskit.study.inventory import Candidate, Inventory, Traits, Visit, which_is_which
from bratskit.study.kinds import describe_weighting
from bratskit.study.looks import Looks
from bratskit.study.names import NNUNET_CHANNEL, NameReading, bids_visit, read_names, sequences_of_names
from bratskit.study.sequences import Sequence

_CHOSEN = "chosen by the user"
# Other formats, and what browsers make of a download that was repeated or broken off.
_FOREIGN_IMAGE = re.compile(r"\.(?:hdr|mgz|mnc|nii ?\(\d+\)\.gz|nii(?:\.gz)?\.(?:part|crdownload|zip))$", re.I)


def chosen_file(file: StudyFile, name: str) -> Candidate:
    """A file that the user has named as a sequence."""
    return Candidate(name, "", _CHOSEN, partial(read_volume, file))


def file_candidates(root: Path, files: list[StudyFile]) -> dict[Path, Candidate]:
    """A candidate for each image file below the root, by its path."""
    names = [path_of(file).relative_to(root) for file in files]
    readings = read_names(image_stem(name) for name in names)
    if not any(reading.weighting for reading in readings):
        # Some exports name the folder of each sequence, and call every file the same.
        readings = read_names((name.parent / image_stem(name)).as_posix() for name in names)
    return {
        path_of(file): _candidate(file, name.as_posix(), reading)
        for file, name, reading in zip(files, names, readings, strict=True)
    }


def _candidate(file: StudyFile, name: str, reading: NameReading) -> Candidate:
    labels = bids_visit(name)
    traits = Traits(
        reading.weighting,
        reading.kind,
        reading.contrast,
        visit=Visit(labels[:1], "".join(labels[1:])) if labels else None,
        quality=(not reading.is_elsewhere, not reading.part),
    )
    description = reading.kind or describe_weighting(reading.weighting, reading.contrast)
    source = "appearance" if traits.is_unknown else "file name"
    return Candidate(name, str(description), source, partial(read_volume, file), traits)


def refuse_unreadable_sequences(files: list[StudyFile], missing: list[Sequence]) -> None:
    """A sequence that is there in a form that cannot be read must not count as never acquired."""
    foreign = [file for file in files if _FOREIGN_IMAGE.search(file.name)]
    for file, sequence in zip(foreign, sequences_of_names(file.name for file in foreign), strict=True):
        if sequence and sequence in missing:
            raise BratsError(
                f"{path_of(file)} seems to be the {sequence.display_name}, but its name is not that of a NIfTI, "
                "NRRD or MHA file. Rename or convert it."
            )


def file_inventory(found: Mapping[Path, Candidate], named: Mapping[Sequence, StudyFile], looks: Looks) -> Inventory:
    """Roles for the files that were `found`. The user has `named` some files, which may be among them."""
    candidates = {path.resolve(): candidate for path, candidate in found.items()}
    chosen = {}
    for sequence, file in named.items():
        path = path_of(file).resolve()
        candidate = candidates.get(path) or chosen_file(file, str(path_of(file)))
        chosen[sequence] = candidates[path] = replace(candidate, source=_CHOSEN)
    listing = list(candidates.values())

    channels = [candidate for path, candidate in candidates.items() if NNUNET_CHANNEL.search(image_stem(path))]
    if channels and not chosen and all(channel.traits.is_unknown for channel in channels):
        message = "Files named _0000 to _0003 are in an order that differs between data sets."
        return Inventory(listing, problem=BratsError(message, *which_is_which(Sequence, channels)))
    return choose_roles(listing, chosen, looks)


def four_channel_inventory(file: StudyFile) -> Inventory | None:
    """The Medical Segmentation Decathlon keeps FLAIR, T1, T1ce and T2, in that order, in one file.

    Gives None for a file of one volume.
    """
    channels = split_channels(read_image(file))
    if len(channels) == 1:
        return None
    if len(channels) != len(Sequence):
        raise BratsError(f"{path_of(file)} holds {len(channels)} volumes, where a study's file holds one or four.")
    roles = {
        sequence: Candidate(
            f"{file.name}, channel {index}", "", f"channel {index}", partial(channels.__getitem__, index)
        )
        for index, sequence in enumerate(Sequence)
    }
    return Inventory(list(roles.values()), roles)
