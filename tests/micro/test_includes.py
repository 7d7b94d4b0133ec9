"""The C library's folders include only downwards."""

import re
from functools import cache
from graphlib import TopologicalSorter

import pytest

from arenite import paths

MICRO = paths.SOURCES / "micro"
FILES = sorted(file.relative_to(MICRO).as_posix() for file in MICRO.rglob("*.[chS]"))

# What each folder may not include. A driver and the microkernels that it runs are one layer.
ABOVE = {
    "abi": ("math", "prepare", "runtime", "drivers", "ukernels", "ops"),
    "math": ("prepare", "runtime", "drivers", "ops"),
    "runtime": ("prepare", "drivers", "ops"),
    "prepare": ("runtime", "drivers", "ops"),
    "drivers": ("runtime", "ops"),
    "ukernels": ("runtime", "ops"),
    "ops": ("runtime",),
}


def included_by(name):
    return set(re.findall(r'^#include "(.*)"', (MICRO / name).read_text(), re.M))


@cache
def reached_from(name):
    return included_by(name).union(*map(reached_from, included_by(name)))


def files_under(folder):
    return [name for name in FILES if name.startswith(f"arenite/{folder}/")]


def test_every_folder_has_its_place():
    assert {path.name for path in (MICRO / "arenite").iterdir() if path.is_dir()} == set(ABOVE)


@pytest.mark.parametrize("folder", ABOVE)
def test_a_folder_includes_nothing_above_it(folder):
    above = tuple(f"arenite/{name}/" for name in ABOVE[folder])
    for name in files_under(folder):
        assert not [header for header in reached_from(name) if header.startswith(above)], name


def test_math_cannot_see_a_node():
    """Without these headers it cannot call prepare's checks, or any kernel."""
    for name in files_under("math"):
        assert not reached_from(name) & {"arenite/kernel.h", "arenite/program.h"}, name


def test_no_two_kinds_of_operator_include_each_other():
    kinds = TopologicalSorter()
    for name in files_under("ops"):
        own = name.split("/")[2]
        used = {path.split("/")[2] for path in included_by(name) if path.startswith("arenite/ops/")}
        kinds.add(own, *used - {own})
    order = list(kinds.static_order())  # which raises an error for a cycle
    assert order.index("elementwise") < order.index("activation")
