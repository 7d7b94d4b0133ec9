"""What the subcommands share: reading their arguments, and printing."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from arenite.cli.parser import STDOUT
from arenite.compiler.options import DYNAMIC_BYTES
from arenite.compiler.program import Options, Program
from arenite.errors import InputError
from arenite.graph import Graph
from arenite.paths import write_whole
from arenite.targets.base import Target
from arenite.targets.setup import Setup
from arenite.toolchains import own_kernels

JSON_VERSION = 1


def setups(args: Namespace, **extra: Any) -> list[Setup]:
    """One for each --board."""
    shared = {f.name: getattr(args, f.name) for f in fields(Setup) if f.name in args} | extra
    shared["kernel_dir"] = tuple(args.kernel_dir)
    boards = list(dict.fromkeys(args.board or [None]))
    if len(boards) > 1 and (args.port or args.serial or args.drive or args.gdb_server):
        raise InputError("several boards cannot share one port or probe. List them in a lab file.")
    return [Setup(**{**shared, "board": board}) for board in boards]


def one_setup(args: Namespace, **extra: Any) -> Setup:
    first, *rest = setups(args, **extra)
    if rest:
        raise InputError(f"`arenite {args.command}` takes one --board.")
    return first


def kernel_options(args: Namespace) -> dict[str, Any]:
    return {"kernels": args.kernels, "skip_pass": tuple(args.skip_pass)}


def chosen_options(args: Namespace) -> Options:
    """Those of a model as it would be deployed."""
    limits = {
        k: v for k in ("dynamic_bytes", "max_iterations") if (v := getattr(args, k)) is not None
    }
    own = own_kernels.load(tuple(args.kernel_dir))
    return Options(
        args.core, keep_inputs=args.keep_inputs, own=own, **kernel_options(args), **limits
    )


def deployed(target: Target, graph: Graph, args: Namespace) -> Program:
    """The program that `compile` would write for a target's core."""
    size = DYNAMIC_BYTES if args.dynamic_bytes is None else args.dynamic_bytes
    return target.compile(graph, dynamic_bytes=size, **kernel_options(args))


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Puts a file's name before the message of an InputError."""
    try:
        yield
    except InputError as error:
        error.args = (f"{path}: {error}",)
        raise


def write_report(path: Path, text: str) -> None:
    if path == STDOUT:
        sys.stdout.write(text)
    else:
        write_whole(path, text.encode())


def write_json(args: Namespace, document: dict[str, Any]) -> bool:
    """Writes it if --json asks. True if it went to stdout, where nothing else then may."""
    if args.json:
        write_report(args.json, json.dumps({"version": JSON_VERSION, **document}, indent=2) + "\n")
    return bool(args.json == STDOUT)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Plain columns that are never cut or wrapped. Numbers go to the right."""
    body = [list(row) for row in rows]
    numeric = [any(isinstance(row[i], int) for row in body) for i in range(len(header))]
    lines = [list(header)] if any(header) else []
    lines += [[f"{c:,}" if isinstance(c, int) else str(c or "") for c in row] for row in body]
    widths = [max((cell_len(line[i]) for line in lines), default=0) for i in range(len(header))]

    def fit(text: str, column: int) -> str:
        gap = " " * (widths[column] - cell_len(text))
        return gap + text if numeric[column] else text + gap

    return "\n".join(
        "  ".join(fit(text, i) for i, text in enumerate(line)).rstrip() for line in lines
    )
