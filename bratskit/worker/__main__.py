"""Serve jobs from standard input until it closes: __main__.py SCRATCH_FOLDER [PACKAGES_FOLDER]

It is run by its path, since Slicer's Python has neither this package nor its dependencies installed.
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:1] = [*sys.argv[2:], str(Path(__file__).parents[2])]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from bratskit.worker.server import serve

    serve(Path(sys.argv[1]))
