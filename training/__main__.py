import os
import sys

from bratskit.cli.running import parser_of, run_command

if __name__ == "__main__":
    # Every step allocates its activations afresh; on Linux, huge pages make that several times cheaper.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    commands = ("prepare", "segmentation", "evaluate", "survival", "appearance")
    sys.exit(
        run_command(
            parser_of("python -m training", "Fit and score bratskit's models.", "training.commands", commands), None
        )
    )
