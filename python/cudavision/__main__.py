"""The command `cudavision`."""

import argparse
import signal
import sys

from . import _native
from .scoring import _command


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="cudavision")
    parser.add_argument("--version", action="version", version=f"%(prog)s {_native.VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    score = commands.add_parser("score", help=_command.__doc__, description=_command.__doc__)
    _command.add_arguments(score)
    words = sys.argv[1:] if words is None else words
    # A subcommand's own parser takes options between the files too.
    if words[:1] != ["score"]:
        parser.parse_args(words)
    try:
        return _command.run(score, score.parse_intermixed_args(words[1:]))
    except KeyboardInterrupt:
        print("cudavision: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
