"""A child process that is polled, never waited for."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


class Child:
    """Its output goes to a file, so that no pipe can fill and stall it."""

    def __init__(self, command: Sequence[str | Path], log: Path) -> None:
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | {"PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def last_line(self) -> str:
        lines = self._log.read_text("utf-8", "replace").strip().splitlines()
        return lines[-1] if lines else ""

    def send(self, line: str) -> None:
        assert self.process.stdin
        # A child that has died is noticed at the next poll.
        with suppress(OSError):
            self.process.stdin.write(line.encode() + b"\n")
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
