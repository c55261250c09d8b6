"""Messages in one direction between two processes, as numbered files. Neither side ever waits for the other."""

import shutil
from pathlib import Path
from typing import Any

from bratskit.base.errors import BratsError
from bratskit.worker.parcels import pack, unpack

REQUESTS = "request"
EVENTS = "event"
# The worker's exit status when it cannot even write that it cannot write.
CANNOT_WRITE_STATUS = 74
_MESSAGE = "message.json"


class CannotPostError(BratsError):
    """A message did not fit into the scratch folder."""

    def __init__(self, scratch: Path) -> None:
        super().__init__(f"The temporary folder {scratch.parent} is full, or cannot be written to. Free some space.")


class Mailbox:
    """One process posts and the other takes, each through its own Mailbox of the same folder and name."""

    def __init__(self, scratch: Path, name: str) -> None:
        self._scratch = scratch
        self._name = name
        self._count = 0

    @property
    def _next_folder(self) -> Path:
        return self._scratch / f"{self._name}-{self._count}"

    def post(self, content: dict[str, Any]) -> None:
        """The message arrives whole or not at all, and one that fails gives its disk space back."""
        folder = self._next_folder
        draft = folder / "draft"
        try:
            folder.mkdir()
            draft.write_text(pack(content, folder), "utf-8")
            draft.replace(folder / _MESSAGE)
        except BaseException as error:
            shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, OSError):
                raise CannotPostError(self._scratch) from error
            raise
        self._count += 1

    def take(self) -> dict[str, Any] | None:
        """The next message, if it has arrived. Its files are deleted."""
        folder = self._next_folder
        if not (folder / _MESSAGE).is_file():
            return None
        self._count += 1
        try:
            return unpack((folder / _MESSAGE).read_text("utf-8"), folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
