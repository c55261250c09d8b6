"""Giving image files their roles, by name."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.study.image_files import image_stem, read_image, read_volume, split_channels
from bratskit.study.inventory import Candidate, Inventory, ambiguity, which_is_which
from bratskit.study.names import NNUNET_CHANNEL, read_name, sequences_of_names
from bratskit.study.sequences import Sequence


def file_candidate(path: Path, name: str, source: str) -> Candidate:
    return Candidate(name, "", source, partial(read_volume, path))


def file_inventory(root: Path, paths: list[Path], settled: Mapping[Sequence, Path]) -> Inventory:
    """Roles for the sequences that the user has not settled."""
    stems = [image_stem(path) for path in paths]
    guesses = sequences_of_names(stems)
    if not any(guesses):
        # Some exports name the folder of each sequence, and call every file the same.
        guesses = sequences_of_names(
            str(path.relative_to(root).with_name(stem)) for path, stem in zip(paths, stems, strict=True)
        )
    unnamed = [path for path, stem in zip(paths, stems, strict=True) if not read_name(stem).is_other]
    if len(unnamed) == 1 and not settled and not any(guesses):
        return _four_channel_inventory(unnamed[0])

    candidates = [file_candidate(path, path.relative_to(root).as_posix(), "file name") for path in paths]
    inventory = Inventory(candidates)
    taken = {path.resolve() for path in settled.values()}
    for candidate, path, guess in zip(candidates, paths, guesses, strict=True):
        candidate.is_unknown = not guess and path in unnamed and path.resolve() not in taken
    for sequence in Sequence:
        named = [
            c for c, p, g in zip(candidates, paths, guesses, strict=True) if g is sequence and p.resolve() not in taken
        ]
        if sequence in settled or not named:
            continue
        if len(named) == 1:
            inventory.roles[sequence] = named[0]
        else:
            inventory.problem = inventory.problem or ambiguity(sequence, named)
    if not inventory.roles and not settled and any(NNUNET_CHANNEL.search(stem) for stem in stems):
        inventory.problem = BratsError(
            "Files named _0000 to _0003 are in an order that differs between data sets.",
            *which_is_which(Sequence, candidates),
        )
    return inventory


def _four_channel_inventory(path: Path) -> Inventory:
    """The Medical Segmentation Decathlon keeps FLAIR, T1, T1ce and T2, in that order, in one file."""
    channels = split_channels(read_image(path))
    if len(channels) != len(Sequence):
        raise BratsError(
            f"{path} holds {len(channels)} volume(s), and its name does not say which sequence it is.",
            *which_is_which(Sequence, [file_candidate(path, path.name, "")]),
        )

    roles = {
        sequence: Candidate(
            f"{path.name}, channel {index}", "", f"channel {index}", partial(channels.__getitem__, index)
        )
        for index, sequence in enumerate(Sequence)
    }
    return Inventory(list(roles.values()), roles)
