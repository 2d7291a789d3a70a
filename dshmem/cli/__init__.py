"""The command line: parse, call `Memory`, print."""

from __future__ import annotations

import io
import sys


def main() -> None:
    # UTF-8 whatever the code page, so that no text is lost or raises on its way into a pipe.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from dshmem.hosts.claude_code.hook import run as run_hook

        run_hook()  # around the parser, which exits 2 on wrong usage
        return
    from dshmem.cli.app import run

    run(arguments)
