"""Parses the command line, runs one subcommand, and turns errors into exit codes."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from arenite.cli.parser import make_parser
from arenite.errors import BoardError, Error, InputError

PASSED, FAILED, REFUSED, BOARD_FAILED, INTERRUPTED = 0, 1, 2, 3, 130


def exit_code(error: Exception) -> int:
    if isinstance(error, BoardError):
        return BOARD_FAILED
    return REFUSED if isinstance(error, InputError | OSError) else FAILED


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if getattr(args, "toolchain", None):
        os.environ["ARENITE_TOOLCHAIN"] = args.toolchain
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as CI ends a job
    try:
        code: int = import_module(f"arenite.cli.{args.command}").run(args)
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INTERRUPTED
    except (Error, OSError) as error:
        print(f"arenite: {error}", file=sys.stderr)
        return exit_code(error)
    except MemoryError:
        print(f"arenite: out of memory with {getattr(args, 'model', 'a file')}.", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("arenite: interrupted.", file=sys.stderr)
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, previous)
