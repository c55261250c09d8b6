"""The worker's loop. Each line in is a job; its events are appended to a file, which the client polls."""

import shutil
import sys
import traceback
from pathlib import Path
from typing import Any

from bratskit.base.errors import USER_ERRORS, one_line
from bratskit.worker.client import EVENTS_FILE
from bratskit.worker.jobs import Jobs
from bratskit.worker.parcels import pack, unpack


def serve(folder: Path) -> None:
    with (folder / EVENTS_FILE).open("a", encoding="ascii", buffering=1) as events:

        def send(**event: Any) -> None:
            events.write(pack(event, folder) + "\n")

        jobs = Jobs(lambda stage: send(stage=stage))
        for line in sys.stdin:
            try:
                request = unpack(line, folder)
                send(result=getattr(jobs, request["job"])(**request["arguments"]))
            except USER_ERRORS as error:
                send(error=one_line(error))
            except Exception as error:  # A fault of ours must reach the panel too, and not end the worker.
                traceback.print_exc()
                send(error=f"Unexpected {type(error).__name__}: {one_line(error)}")
    # The input closes when Slicer ends in any way, and the folder may still hold a patient's images.
    shutil.rmtree(folder, ignore_errors=True)
