"""Emulated boards for tests. Where a name is None, the host takes the board's place."""

import json

from arenite import connect
from support import need_board


def board_flags(name):
    """For a command."""
    return ["--board", need_board(name).name, "--emulate"] if name else []


def connected(name, **options):
    return connect(name and need_board(name).name, emulate=bool(name), **options)


def checks_of(outcome):
    """By name, whether each check of `boards --check --json` passed."""
    assert outcome.out, outcome.err
    return {check["name"]: check["passed"] for check in json.loads(outcome.out)["checks"]}
