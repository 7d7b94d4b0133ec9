from benchmarks.record import growths
from benchmarks.trace import trace

from arenite.testing.golden_runs import SUITE


def test_the_record_allows_two_percent_and_no_new_case():
    recorded = {"m4 a": {"code": 1000, "arena": 50}}
    assert growths(recorded, {"m4 a": {"code": 1020, "arena": 3}}) == []
    assert growths(recorded, {"m4 a": {"code": 1021}, "m4 b": {"code": 1}}) == [
        "m4 a: code grew from 1,000 to 1,021",
        "m4 b: code grew from 0 to 1",
    ]


def test_a_trace_names_the_loop_that_took_the_time():
    found = trace(SUITE / "layer_CONV_2D_int8_words.tflite", "cortex-m4")
    name, cycles = found.costs.most_common(1)[0]
    macs = 6 * 5 * 8 * 3 * 3 * 8
    assert (name, 15 / 16 < cycles / macs < 1.5) == ("arn_gemm_dsp", True)
