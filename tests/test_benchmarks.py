import pytest
from benchmarks import MLPERF, mca, other_peoples, readme, record
from benchmarks.qemu_trace import blocks_of_invoke
from benchmarks.trace import trace
from support import need

from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.deploy.toolchains.cross import link_model
from arenite.testing.golden import read_golden
from arenite.testing.golden_runs import SUITE


@pytest.fixture
def measured(monkeypatch, tmp_path):
    """What the check will find, which starts as the record has it."""
    found = record.read()
    monkeypatch.setattr(record, "GOLDENS", tmp_path)
    monkeypatch.setattr(record, "_measure", lambda: found["figures"])
    monkeypatch.setattr(record, "_demo", lambda: found["demo"])
    monkeypatch.setattr(record, "_compiler", lambda: found["compiler"])
    assert record.check() is None
    return found


def test_the_record_allows_two_percent_and_no_new_case():
    recorded = {"m4 a": {"code": 1000, "arena": 50}}
    assert record.growths(recorded, {"m4 a": {"code": 1020, "arena": 3}}) == []
    assert record.growths(recorded, {"m4 a": {"code": 1021}, "m4 b": {"code": 1}}) == [
        "m4 a: code grew from 1,000 to 1,021",
        "m4 b: code grew from 0 to 1",
    ]


def test_a_missing_measurement_fails_the_check(measured):
    figures = measured["figures"]
    figures["cortex-m55 add"]["code"] = 0
    del figures["cortex-m4 shapes"]["cycles"], figures["rv32imac mlperf_kws"]
    said = record.check()
    for what in ("cortex-m55 add: code", "cortex-m4 shapes: cycles", "mlperf_kws: instructions"):
        assert f"{what} was not measured" in said


@pytest.mark.parametrize("name", [*MLPERF, "mlperf_resnet_float"])
def test_the_headlines_cycles_are_checked(measured, name):
    figures = measured["figures"][f"cortex-m4 {name}"]
    figures["cycles"] += figures["cycles"] * 3 // 100
    assert f"{name}: cycles grew" in record.check()


def test_a_demo_that_reads_otherwise_fails_the_check(measured):
    measured["demo"] = [line.replace("CONV_2D.", "CONV_2D.other_") for line in measured["demo"]]
    assert "The demo's table" in record.check()


def test_the_readme_has_the_records_figures():
    assert readme.PAGE.read_text("utf-8") == readme.page(record.read()), "run tools/benchmark"


def test_the_headline_is_a_geometric_mean_of_gains():
    changed = record.read()
    for name, gain in zip(MLPERF, (2, 8, 32, 128), strict=True):
        changed["figures"][f"cortex-m4 {name}"]["cycles"] = readme.BASELINE[name]["cycles"] / gain
    assert "**16.0x** fewer estimated cycles" in readme.page(changed)


def test_a_trace_names_the_loop_that_took_the_time():
    found = trace(read_golden(SUITE / "layer_CONV_2D_int8_words.tflite"), "cortex-m4")
    name, cycles = found.costs.most_common(1)[0]
    macs = 6 * 5 * 8 * 3 * 3 * 8
    assert (name, 15 / 16 < cycles / macs < 1.5) == ("arn_gemm_dsp", True)


@pytest.mark.slow
@pytest.mark.parametrize("core", mca.CORES)
def test_timing_runs_in_their_contexts_agrees_with_timing_the_whole_trace(core, tmp_path):
    need(f"llvm-mca-{mca.LLVM}", "qemu-system-arm")
    golden = read_golden(SUITE / "layer_CONV_2D_int8_words.tflite")
    program = compile_graph(golden.graph, Options(core))
    elf = link_model(program, core, tmp_path)
    code, blocks = mca.disassemble(elf, core), list(blocks_of_invoke(golden, program, elf))
    (whole,) = mca.cycles_of([[code[at].text for block in blocks for at in block]], core)
    by_run = mca.cycles_by_run(blocks, code, core)
    assert sum(cycles for _, cycles in by_run.values()) == pytest.approx(whole, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "most"), [("mlperf_kws", 2.4e6), ("mlperf_resnet", 9.3e6), ("mlperf_vww", 4.2e6)]
)
@pytest.mark.usefixtures("goldens")
def test_a_cortex_m7_keeps_within_its_cycles(name, most):
    need(f"llvm-mca-{mca.LLVM}", "qemu-system-arm")
    assert mca.profile(other_peoples(name), Options("cortex-m7")).cycles.total() <= most
