import sys

from bratskit.cli.running import parser_of, run_command

_COMMANDS = ("prepare", "segmentation", "narrow", "ranges", "evaluate", "survival", "appearance")


def main(arguments: list[str] | None = None) -> int:
    parser = parser_of("python -m training", "Fit and score bratskit's models.", "training.commands", _COMMANDS)
    return run_command(parser, arguments)


if __name__ == "__main__":
    sys.exit(main())
