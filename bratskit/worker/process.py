"""A child process that is polled, never waited for."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path


class Child:
    """Its output goes to a file, so that no pipe can fill and stall it.

    Paths go into `variables`, never into `command`: on Windows, Slicer 5.10's launcher garbles arguments that are
    not ASCII.
    """

    def __init__(self, command: Sequence[str], log: Path, variables: Mapping[str, str]) -> None:
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, **variables, "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def last_line(self) -> str:
        """The last thing that it printed, or nothing if it deleted its log on the way out."""
        if not self._log.is_file():
            return ""
        lines = self._log.read_text("utf-8", "replace").strip().splitlines()
        return lines[-1] if lines else ""

    def wake(self) -> None:
        """Send an empty line. Anything long would fill the pipe of a busy child, and block the caller."""
        assert self.process.stdin
        # A child that has died is noticed at the next poll.
        with suppress(OSError):
            self.process.stdin.write(b"\n")
            self.process.stdin.flush()

    def kill(self) -> None:
        """With its descendants: PythonSlicer is only a launcher of the real interpreter."""
        if self.process.poll() is None:
            if sys.platform == "win32":
                taskkill = ["taskkill", "/T", "/F", "/PID", str(self.process.pid)]
                subprocess.run(taskkill, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
            else:
                os.killpg(self.process.pid, signal.SIGKILL)
        with suppress(OSError):
            self.process.communicate()
