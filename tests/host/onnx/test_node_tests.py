"""Each of the onnx package's node tests passes or is refused, and the manual counts them."""

import re
from importlib import import_module

import pytest
from onnx.backend.test import case
from support import ROOT
from support.onnx_node_tests import node_tests, verdict

from arenite.frontends.onnx.walk import LOWERINGS


def _verdicts(tests):
    """A test passes if it does as it is, or else with constants. Neither may be wrong."""
    for test in tests:
        found = [verdict(test, with_constants) for with_constants in (False, True)]
        if found[0] == "passed":
            yield "as it is"
        else:
            yield "with constants" if "passed" in found else "refused"


@pytest.mark.slow
def test_all_of_them():
    found = list(_verdicts(test for test in node_tests() if "_expanded" not in test.name))
    counts = [len(found), *map(found.count, ("as it is", "with constants", "refused"))]
    row = re.search(r"^\| onnx [\d.]+ \|(.*)\|$", (ROOT / "docs/onnx.md").read_text(), re.M)[1]
    assert counts == [int(cell.replace(",", "")) for cell in row.split("|")]


def test_the_manual_lists_each_operator_that_has_a_lowering():
    table = (ROOT / "docs/onnx.md").read_text().partition("## Operators")[2].partition("\n## ")[0]
    assert LOWERINGS.keys() - set(re.findall(r"\w+", table)) == set()


def test_a_sample_of_them():
    """Importing a module of the package's cases makes its tests, which is slow for all of them."""
    for name in ("gru", "slice", "convtranspose", "celu"):
        import_module(f"onnx.backend.test.case.node.{name}")
    names = re.compile("test_(gru|slice|convtranspose|celu)(?!.*(_expanded|float16))").match
    found = list(_verdicts(test for test in case.node._NodeTestCases if names(test.name)))
    assert len(found) > 20
    assert "refused" not in found
