"""Firmware with a broken DEQUANTIZE: each way of breaking is reported, and the run goes on."""

import json
import re

import pytest
from support import copy_sources, edit, need_board, run
from support.models import from_suite

from arenite import paths
from arenite.deploy.toolchains.firmware import cached_elf

INVOKE = "static arn_status dequantize_tuned_invoke(const arn_call *call) {"
SABOTAGE = """
__attribute__((noinline)) static void overflow(void) {
    volatile uint8_t deep[12000];
    for (unsigned i = 0; i < sizeof deep; i++) {
        deep[i] = 0;
    }
}

static arn_status dequantize_tuned_invoke(const arn_call *call) {
    const arn_dequantize_params *broken = arn_call_params(call);
    if (broken->input_type == ARN_INT8) {
        return (arn_status)*(volatile uint32_t *)0x70000004;
    }
    if (broken->input_type == ARN_INT16) {
        overflow();
    }
    for (;;) {
    }
"""


@pytest.fixture
def sabotaged(tmp_path, monkeypatch):
    sources = copy_sources(tmp_path / "sources")
    edit(sources / "micro/arenite/ops/quantize/dequantize.c", INVOKE, SABOTAGE)
    monkeypatch.setattr(paths, "SOURCES", sources)


@pytest.mark.parametrize("board", ["microbit", "nucleo-f446re", "hifive1-revb"])
def test_faults_and_hangs_fail_their_case_alone(cli, sabotaged, tmp_path, board):
    need_board(board)
    folder = from_suite(tmp_path / "cases", "dequantize_*_float32", "pad_int8_rank2")
    outcome = cli("test", folder, "--board", board, "--emulate", "--timeout", 0.1, "--json")
    (results,) = json.loads(outcome.out)["runs"]
    messages = {case["name"]: case["message"] for case in results["cases"]}
    assert (outcome.code, results["summary"]["failed"], results["summary"]["passed"]) == (1, 6, 2)

    wild = messages["dequantize_int8_float32/case1"]
    address = re.match(r"hard fault at (0x\w{8}) in dequantize_tuned_invoke", wild)[1]
    assert board == "microbit" or "reaching for 0x70000004" in wild  # an M0 keeps no address
    tools = "riscv64-unknown-elf" if board.startswith("hifive") else "arm-none-eabi"
    place = run(
        f"{tools}-addr2line", "-e", cached_elf(board, results["target"]["build_id"]), address
    )
    file, line = re.match(r"(.*):(\d+)", place).groups()
    source = paths.SOURCES / file[file.rindex("micro/") :]  # a cached object names an older copy
    assert "0x70000004" in source.read_text().splitlines()[int(line) - 1]

    hang = messages["dequantize_uint8_float32/case0"]
    assert re.match(r"timed out after 0.1 s, at 0x\w{8} in dequantize_tuned_invoke", hang)
    assert messages["dequantize_int16_float32/case0"].startswith("hard fault")
