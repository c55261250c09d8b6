"""The worker's loop. Each line of input announces a request; the answers are events, which the client polls for."""

import os
import shutil
import sys
import tempfile
import traceback
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bratskit.base.errors import USER_ERRORS, as_user_error, one_line
from bratskit.worker.jobs import Jobs
from bratskit.worker.mailbox import CANNOT_WRITE_STATUS, EVENTS, REQUESTS, CannotPostError, Mailbox


def serve(scratch: Path) -> int:
    """Run requests until the input closes, and return the process's exit status."""
    _keep_temporary_files_in(scratch)
    requests = Mailbox(scratch, REQUESTS)
    events = Mailbox(scratch, EVENTS)
    jobs = Jobs(lambda stage: events.post({"stage": stage}))
    status = 0
    for _announcement in sys.stdin:
        try:
            _answer(requests, events, jobs)
        except CannotPostError:
            status = CANNOT_WRITE_STATUS
            break
    # The input closes when Slicer ends in any way, and the folder may still hold a patient's images.
    shutil.rmtree(scratch, ignore_errors=True)
    return status


def _keep_temporary_files_in(scratch: Path) -> None:
    """Cancel kills the worker, so only the client can delete what a job had unpacked."""
    tempfile.tempdir = str(scratch)
    for variable in ("TMPDIR", "TEMP", "TMP"):
        os.environ[variable] = str(scratch)


def _answer(requests: Mailbox, events: Mailbox, jobs: Jobs) -> None:
    try:
        request = requests.take()
        assert request, "a request is posted before it is announced"
        job = getattr(jobs, request["job"])
        events.post({"result": job(**request["arguments"])})
    except USER_ERRORS as error:
        events.post(_failure(error))
    except Exception as error:  # A fault of ours must reach the panel too, and not end the worker.
        with suppress(OSError):
            traceback.print_exc()
        events.post({"error": f"Unexpected {type(error).__name__}: {one_line(error)}", "choices": []})


def _failure(error: BaseException) -> dict[str, Any]:
    user_error = as_user_error(error)
    return {"error": str(user_error), "choices": [asdict(choice) for choice in user_error.choices]}
