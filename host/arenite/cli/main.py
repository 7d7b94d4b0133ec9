"""Parses the command line, runs one subcommand, and turns errors into exit codes."""

import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path

from arenite.cli import exit_codes
from arenite.cli.parser import make_parser
from arenite.cli.shell import discard_output, expand_wildcards, naming_a_closed_pipe
from arenite.errors import Error, InputError, InternalError

_LIKE_CTRL_C = ("SIGTERM", "SIGHUP")  # as when CI ends a job, or a terminal closes


def main(argv: Sequence[str] | None = None) -> int:
    with ExitStack() as restoring:
        for stream in ("stdout", "stderr"):
            if getattr(sys, stream) is None:  # it is closed
                setattr(sys, stream, restoring.enter_context(Path(os.devnull).open("w")))
                restoring.callback(setattr, sys, stream, None)
        args = make_parser().parse_args(argv)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        if getattr(args, "toolchain", None):
            os.environ["ARENITE_TOOLCHAIN"] = args.toolchain
        for number in (getattr(signal, name) for name in _LIKE_CTRL_C if hasattr(signal, name)):
            if signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
                previous = signal.signal(number, signal.default_int_handler)
                restoring.callback(signal.signal, number, previous)
        return _run(args)


def _run(args: Namespace) -> int:
    try:
        expand_wildcards(args)
        import_module("arenite.cli.common").require_free_reports(args)
        with naming_a_closed_pipe():
            if getattr(args, "dump_after", None):
                import_module("arenite.cli.dump").print_dump(args)
            code: int = import_module(f"arenite.cli.{args.command}").run(args)
            sys.stdout.flush()
        return code
    except BrokenPipeError:  # as under `| head`
        discard_output(sys.stdout)
        return exit_codes.INTERRUPTED
    except KeyboardInterrupt:
        with suppress(OSError):
            print("arenite: interrupted.", file=sys.stderr)
        return exit_codes.INTERRUPTED
    except Error as error:
        return _fail(args, error)
    except OSError as error:
        return _fail(args, InputError.of(error))
    except MemoryError:
        return _fail(args, InputError(f"out of memory with {getattr(args, 'model', 'a file')}."))
    except Exception as error:
        return _fail(args, InternalError.of(error))


def _fail(args: Namespace, error: Exception) -> int:
    print(f"arenite: {error}", file=sys.stderr)
    code = exit_codes.for_error(error)
    if getattr(args, "json", None) and args.command != "test":  # which has reports of its own
        model = {"model": str(args.model)} if "model" in args else {}
        details = {"error": str(error), "status": getattr(error, "status", None), "exit_code": code}
        with suppress(InputError, OSError):
            import_module("arenite.cli.common").write_json(args, model | details)
    return code
