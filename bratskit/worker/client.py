"""Talking to the worker without ever blocking. It stays running between jobs, with its networks loaded."""

import json
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bratskit.base.errors import BratsError, Choice, Option
from bratskit.base.stages import Stage
from bratskit.worker.environment import Environment
from bratskit.worker.mailbox import CANNOT_WRITE_STATUS, EVENTS, REQUESTS, CannotPostError, Mailbox
from bratskit.worker.process import Child

_SCRIPT = Path(__file__).with_name("__main__.py")
_RUN_SCRIPT = "import os, runpy; runpy.run_path(os.environ['BRATSKIT_WORKER_SCRIPT'], run_name='__main__')"


@dataclass(frozen=True)
class _Pending:
    on_result: Callable[[Any], object]
    is_background: bool


class _Connection:
    """One worker process, and the scratch folder that holds everything it reads and writes in passing."""

    def __init__(self, environment: Environment) -> None:
        self._scratch = TemporaryDirectory(prefix="bratskit-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        self._requests = Mailbox(self.folder, REQUESTS)
        self.events = Mailbox(self.folder, EVENTS)
        import_path = [*environment.import_folders, _SCRIPT.parents[2]]
        variables = {
            "BRATSKIT_WORKER_SCRIPT": str(_SCRIPT),
            "BRATSKIT_WORKER_FOLDER": str(self.folder),
            "BRATSKIT_WORKER_PATH": json.dumps([str(folder) for folder in import_path]),
        }
        self.child = Child([environment.python, "-c", _RUN_SCRIPT], self.folder / "log", variables)

    @property
    def has_ended(self) -> bool:
        return self.child.process.poll() is not None

    def send(self, request: dict[str, Any]) -> None:
        self._requests.post(request)
        self.child.wake()

    def cause_of_end(self) -> BratsError:
        if self.child.process.returncode == CANNOT_WRITE_STATUS:
            return CannotPostError(self.folder)
        cause = self.child.last_line() or "it may have run out of memory"
        return BratsError(f"The worker process ended unexpectedly: {cause}")

    def close(self) -> None:
        self.child.kill()
        self._scratch.cleanup()


def _error_of(event: dict[str, Any]) -> BratsError:
    choices = []
    for fields in event["choices"]:
        options = tuple(Option(**option) for option in fields["options"])
        choices.append(Choice(**fields | {"options": options}))
    return BratsError(event["error"], *choices)


class Worker:
    """Runs jobs one after another in a second process, which starts with the first job."""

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
        if self.is_idle and self._connection and self._connection.has_ended:
            self.stop()
        self._connection = self._connection or _Connection(self.environment)
        self._connection.send({"job": job, "arguments": arguments})
        self._pending.append(_Pending(on_result, is_background))

    def poll(self) -> None:
        """Deliver whatever has arrived. A job that failed raises its BratsError here, with its choices."""
        while self._connection and self._pending:
            # Asked first, so that the last event of a process that ends just now is not missed.
            has_ended = self._connection.has_ended
            event = self._connection.events.take()
            if not event and has_ended:
                error = self._connection.cause_of_end()
                self.stop()
                raise error
            if not event:
                return
            self.stage = Stage(event["stage"]) if "stage" in event else None
            if "result" in event:
                self._pending.popleft().on_result(event["result"])
            elif "error" in event and not self._pending.popleft().is_background:
                raise _error_of(event)

    def wait(self) -> None:
        """For scripts and tests, which may block."""
        while not self.is_idle:
            self.poll()
            time.sleep(0.002)

    def stop(self) -> None:
        """Cancel every job. The next one starts a new process."""
        if self._connection:
            self._connection.close()
        self._connection = None
        self.stage = None
        self._pending.clear()
