import os

from bratskit import __version__
from bratskit.base.choices import DISCLAIMER
from bratskit.cli.running import parser_of, run_command

_COMMANDS = (
    *("demo", "run", "segment", "inspect", "review", "correct", "measure", "compare", "timeline", "resection"),
    *("locate", "plan", "features", "survival", "report", "export", "evaluate"),
)


def main(argv: list[str] | None = None) -> int:
    # numpy's BLAS would start a thread a core at import, which then spins against the network's threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parser = parser_of("bratskit", f"Glioma segmentation from MRI. {DISCLAIMER}", "bratskit.cli", _COMMANDS)
    parser.add_argument("--version", action="version", version=__version__)
    return run_command(parser, argv)
