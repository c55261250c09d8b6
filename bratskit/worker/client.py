"""Talking to the worker without ever blocking. It stays running between jobs, with its networks loaded."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bratskit.base.errors import BratsError
from bratskit.base.stages import Stage
from bratskit.worker.environment import Environment
from bratskit.worker.parcels import pack, unpack
from bratskit.worker.process import Child

EVENTS_FILE = "events.jsonl"


@dataclass(frozen=True)
class _Pending:
    on_result: Callable[[Any], object]
    is_background: bool


class _Connection:
    def __init__(self, environment: Environment) -> None:
        self._scratch = TemporaryDirectory(prefix="bratskit-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        (self.folder / EVENTS_FILE).touch()
        packages = [environment.packages] if environment.packages else []
        self.child = Child(
            [environment.python, Path(__file__).with_name("__main__.py"), self.folder, *packages], self.folder / "log"
        )
        self._events, self._partial = (self.folder / EVENTS_FILE).open("rb"), b""

    def next_event(self) -> dict[str, Any] | None:
        self._partial += self._events.readline()
        if not self._partial.endswith(b"\n"):
            return None
        line, self._partial = self._partial, b""
        return unpack(line.decode(), self.folder)

    def close(self) -> None:
        self.child.kill()
        self._events.close()
        self._scratch.cleanup()


class Worker:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.stage: Stage | None = None
        self._connection: _Connection | None = None
        self._pending: deque[_Pending] = deque()

    @property
    def is_busy(self) -> bool:
        """With something that the user is waiting for."""
        return any(not pending.is_background for pending in self._pending)

    @property
    def is_idle(self) -> bool:
        return not self._pending

    def submit(
        self, job: str, on_result: Callable[[Any], object], *, is_background: bool = False, **arguments: Any
    ) -> None:
        """Start a method of `Jobs`. A later `poll` hands its result to `on_result`."""
        if self.is_idle and self._connection and self._connection.child.process.poll() is not None:
            self.stop()
        self._connection = self._connection or _Connection(self.environment)
        self._connection.child.send(pack({"job": job, "arguments": arguments}, self._connection.folder))
        self._pending.append(_Pending(on_result, is_background))

    def poll(self) -> None:
        """Deliver whatever has arrived. A job that failed raises its BratsError here."""
        while self._connection and self._pending:
            has_ended = self._connection.child.process.poll() is not None
            event = self._connection.next_event()
            if not event and has_ended:
                cause = self._connection.child.last_line() or "it may have run out of memory"
                self.stop()
                raise BratsError(f"The worker process ended unexpectedly: {cause}")
            if not event:
                return
            self.stage = Stage(event["stage"]) if "stage" in event else None
            if "result" in event:
                self._pending.popleft().on_result(event["result"])
            elif "error" in event and not self._pending.popleft().is_background:
                raise BratsError(event["error"])

    def wait(self) -> None:
        """For scripts and tests, which may block."""
        while not self.is_idle:
            self.poll()
            time.sleep(0.002)

    def stop(self) -> None:
        """Cancel every job. The next one starts a new process."""
        if self._connection:
            self._connection.close()
        self._connection, self.stage = None, None
        self._pending.clear()
