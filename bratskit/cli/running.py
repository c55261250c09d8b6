"""Running a command so that whatever stops it, the user sees one line."""

import os
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from bratskit.base.errors import USER_ERRORS
from bratskit.base.files import STOP_SIGNALS
from bratskit.cli.advice import error_line

INTERRUPTED = 130


class OneLineParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see `{self.prog} --help`)\n")


def parser_of(program: str, description: str, package: str, commands: tuple[str, ...]) -> ArgumentParser:
    """Each command is a module with `add_arguments` and `run`, which imports what it needs only when run."""
    parser = OneLineParser(prog=program, description=description)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in commands:
        module = import_module(f"{package}.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser


@contextmanager
def _native_errors_muted() -> Iterator[None]:
    """Keep Python's stderr, and drop what C++ prints to it: ITK's notes repeat errors and may quote headers."""
    stream = sys.stderr
    with os.fdopen(os.dup(2), "w", 1, stream.encoding, "backslashreplace") as kept, Path(os.devnull).open("w") as void:
        os.dup2(void.fileno(), 2)
        sys.stderr = kept
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)
            sys.stderr = stream


def run_command(parser: ArgumentParser, argv: list[str] | None) -> int:
    arguments = parser.parse_args(argv)
    interruptions: list[int] = []

    def interrupt(number: int, _frame: object) -> NoReturn:
        interruptions.append(number)
        raise KeyboardInterrupt

    for stop in STOP_SIGNALS:
        # `nohup` ignores SIGHUP, so that a long run outlives its terminal.
        if stop is signal.SIGINT or signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, interrupt)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with _native_errors_muted():
        try:
            return arguments.run(arguments) or 0
        except (KeyboardInterrupt, Exception) as error:
            # Compiled modules turn a Ctrl-C during their import into errors of their own.
            if interruptions:
                print("error: Interrupted.", file=sys.stderr)
                return INTERRUPTED
            if not isinstance(error, USER_ERRORS):
                raise
            print(f"error: {error_line(error)}", file=sys.stderr)
            return 1
