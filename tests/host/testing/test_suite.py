import numpy as np
import pytest
import record_suite

from arenite.compiler.kernels import registry
from arenite.compiler.program import Options, compile_graph
from arenite.formats.golden import read_golden
from arenite.testing.golden_runs import SUITE, find_models


@pytest.mark.oracle
def test_the_shipped_suite_is_what_its_recorder_writes(tmp_path):
    record_suite.record(tmp_path)
    assert [p.name for p in find_models([tmp_path])] == [p.name for p in find_models([SUITE])]
    for model in find_models([tmp_path]):
        assert model.read_bytes() == (SUITE / model.name).read_bytes()
        with np.load(model.with_suffix(".npz")) as new, np.load(SUITE / f"{model.stem}.npz") as old:
            np.testing.assert_equal(dict(new), dict(old))


def test_it_reaches_every_tuned_kernel():
    goldens = [golden for golden in map(read_golden, find_models([SUITE])) if golden.cases]
    cores = [Options(core, skip_pass=("views",)) for core in ("cortex-m4", "cortex-m55", "generic")]
    used = {name for g in goldens for o in cores for name in compile_graph(g.graph, o).variants}
    assert used >= {
        kernel.name
        for kernel in registry()
        if kernel.variant not in ("reference", "static", "dynamic")
    }
    assert {name.rpartition(".")[0] for name in used} >= {
        k.operator for k in registry() if k.pointer.prepare
    }
