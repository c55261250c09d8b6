"""Serve jobs until standard input closes. `client.py` starts this file, and names its folders in the environment.

It is run by its path, since Slicer's Python has neither this package nor its dependencies installed.
"""

import json
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    # Slicer 5.10's launcher points this at its own ITK plugin, which crashes any other build of SimpleITK.
    os.environ.pop("ITK_AUTOLOAD_PATH", None)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.path[:1] = json.loads(os.environ["BRATSKIT_WORKER_PATH"])

    from bratskit.worker.server import serve

    sys.exit(serve(Path(os.environ["BRATSKIT_WORKER_FOLDER"])))
