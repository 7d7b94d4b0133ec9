import pytest
from cases import catalogue
from generated_files import generate

from arenite.compiler.kernels import registry
from arenite.compiler.program import Options, compile_graph
from arenite.formats.golden import read_golden
from arenite.testing.golden_runs import SUITE, find_models


@pytest.mark.oracle
def test_the_generated_files_are_up_to_date(tmp_path):
    assert [file.name for file in generate(tmp_path)] == [], "run tools/generate"


def test_every_operator_declares_its_cases():
    assert {d.operator for d in catalogue()} == {
        k.operator for k in registry() if k.pointer.prepare
    }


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
