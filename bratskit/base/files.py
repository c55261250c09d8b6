"""Writing outputs whole or not at all."""

import json
import shutil
import signal
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bratskit.base.errors import OVERWRITE, BratsError

# Ctrl-C, `kill`, and a terminal that closes. Windows lacks the last.
STOP_SIGNALS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def _scratch_beside(target: Path, inside: bool = False) -> Iterator[Path]:
    """A hidden folder on the target's disk. Makes none of the target's missing parents."""
    parent = next(path for path in (target.absolute(), *target.absolute().parents)[not inside :] if path.exists())
    scratch = parent / f".bratskit-{uuid.uuid4().hex}"
    try:
        scratch.mkdir()
        yield scratch
    except OSError as error:
        raise BratsError(f"Cannot write to {target}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_writable(folder: Path) -> None:
    with _scratch_beside(folder, inside=True):
        pass


def check_new_file(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise BratsError(f"{path} is a folder. Give a file's name.")
    if path.exists() and not overwrite:
        raise BratsError(f"{path} exists.", OVERWRITE)
    check_writable(path.parent)


@contextmanager
def staged_file(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes the target if the block ends without an error."""
    with _scratch_beside(target) as scratch:
        yield scratch / target.name
        target.parent.mkdir(parents=True, exist_ok=True)
        (scratch / target.name).replace(target)


@contextmanager
def staged_folder(target: Path, replaces: Iterable[str] = ()) -> Iterator[Path]:
    """A folder to write into, whose files move to the target together.

    Of the target's own files only those of the same names go, and those that `replaces` lists by their relative
    paths. No folder is ever replaced as a whole, since users keep files of their own in ours.
    """
    with _scratch_beside(target, inside=True) as scratch:
        new = scratch / "new"
        new.mkdir()
        yield new
        written = files_below(new)
        outdated = [name for name in {*replaces, *written} if (target / name).is_file()]
        with _uninterrupted():
            for name in written:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
            set_aside = [(target / name, scratch / str(number)) for number, name in enumerate(outdated)]
            _move_all([*set_aside, *((new / name, target / name) for name in written)])
            for folder in {(target / name).parent for name in outdated} - {target}:
                if not any(folder.iterdir()):
                    folder.rmdir()


def files_below(folder: Path) -> list[str]:
    """The relative paths of a folder's files, at any depth."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All or none: on Windows a file that a viewer holds open cannot be moved."""
    for done, (source, destination) in enumerate(moves):
        try:
            source.rename(destination)
        except OSError:
            for original, moved in reversed(moves[:done]):
                moved.rename(original)
            raise


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = {stop: signal.signal(stop, signal.SIG_IGN) for stop in STOP_SIGNALS}
    try:
        yield
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", "utf-8")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise BratsError(f"{path} is missing or is not a JSON object.") from error
