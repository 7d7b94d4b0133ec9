"""The portable GEMM takes many pixels at a time, where the chip caches a tile but not the layer."""

from dataclasses import replace
from itertools import count

import cases
import numpy as np
import pytest
from support import slow
from support.programs import outputs_of, reference_outputs

from arenite import PrepareError
from arenite.chips.chip import ChipTiming
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph, with_guards
from arenite.targets.host import HostTarget
from arenite.testing.guards import GUARD_BYTES, run_checked

PAIRS = Options("cortex-m0plus", "gemm_pairs", optimize="speed", timing=ChipTiming(10**8, 50))


def with_long_batches(graph):
    """Its program for a cache of three quarters of its weights, if that reads fewer of them."""
    try:
        usual = compile_graph(graph, PAIRS)
    except PrepareError:
        return None
    lines = min(1024, len(usual.steps[0].weights) * 3 // 4 // 16)
    timing = replace(PAIRS.timing, data_cache_bytes=16 * lines)
    found = compile_graph(graph, replace(PAIRS, timing=timing))
    return found if found.steps[0].flash_bytes < usual.steps[0].flash_bytes else None


@pytest.mark.parametrize("operator", ["CONV_2D", slow("FULLY_CONNECTED")])
def test_long_batches_give_the_references_results(operator):
    declared = [d for d in cases.catalogue() if d.operator == operator and "int8" in d.dtypes]
    target, ran = HostTarget("cortex-m0plus"), 0
    for seed in count():
        assert seed < 400, "few layers get long batches"
        maker = cases.Maker(np.random.default_rng(seed), operator, "int8")
        layer = declared[seed % len(declared)].make(maker)
        graph, turns = layer.graph()[0], layer.turns()[:1]
        if program := with_long_batches(graph):
            expected = reference_outputs(graph, turns)
            np.testing.assert_array_equal(outputs_of(program, turns, target), expected)
            guarded = run_checked(target, with_guards(program, GUARD_BYTES), turns)
            np.testing.assert_array_equal(guarded, expected)
            ran += 1
        if ran == 8:
            break
