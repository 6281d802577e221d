"""The `fpcore` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence

from fpcore import Error, __version__


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 on success, 1 if some files or checks failed, and 2 if it could not run."""
    from fpcore.cli import annotate, bench, detect, evaluate, segment, slap, train

    parser = argparse.ArgumentParser(
        "fpcore", description="Cores, deltas and ridge area of fingerprints."
    )
    parser.add_argument("--version", action="version", version=f"fpcore {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (detect, slap, segment, annotate, evaluate, bench, train):
        module.register(commands)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options) or 0)
    except BrokenPipeError:  # the reader has gone, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (Error, OSError) as error:
        print(f"fpcore: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("fpcore: interrupted", file=sys.stderr)
        return 130
