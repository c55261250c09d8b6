import sys

from bratskit.cli.running import parser_of, run_command

if __name__ == "__main__":
    commands = ("prepare", "segmentation", "narrow", "ranges", "evaluate", "survival", "appearance")
    sys.exit(
        run_command(
            parser_of("python -m training", "Fit and score bratskit's models.", "training.commands", commands), None
        )
    )
