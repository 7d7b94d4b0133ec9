"""The nRF52 boards, which QEMU lacks. Set ARENITE_RENODE to the `renode` program to run this."""

import json
import os
import subprocess

import psutil
import pytest
from support import need_board, wait_for
from support.boards import checks_of

from arenite.deploy.toolchains.firmware import build_firmware

# Only what the port uses. Renode's own description of this chip downloads an SVD.
PLATFORM = """
nvic: IRQControllers.NVIC @ sysbus 0xE000E000
    -> cpu@0
cpu: CPU.CortexM @ sysbus
    cpuType: "cortex-m4f"
    nvic: nvic
flash: Memory.MappedMemory @ sysbus 0x0
    size: 0x100000
ram: Memory.MappedMemory @ sysbus 0x20000000
    size: 0x40000
clock: Miscellaneous.NRF_CLOCK @ sysbus 0x40000000
uart0: UART.NRF52840_UART @ sysbus 0x40002000
    easyDMA: false
    -> nvic@2
timer0: Timers.NRF52840_Timer @ sysbus 0x40008000
    numberOfEvents: 4
    -> nvic@8
gpio0: GPIOPort.NRF52840_GPIO @ sysbus 0x50000500
gpio1: GPIOPort.NRF52840_GPIO @ sysbus 0x50000800
"""
SCRIPT = """
mach create
machine LoadPlatformDescription @{folder}/chip.repl
logLevel 3
emulation CreateUartPtyTerminal "terminal" "{folder}/uart" true
connector Connect sysbus.uart0 terminal
sysbus LoadHEX @{image}
macro reset "cpu VectorTableOffset 0"
runMacro $reset
start
"""


@pytest.mark.skipif("ARENITE_RENODE" not in os.environ, reason="opt in with ARENITE_RENODE")
@pytest.mark.parametrize("board", ["nrf52840-dk", "microbit-v2"])
def test_an_nrf52_under_renode(cli, tmp_path, board):
    image = build_firmware(need_board(board)).file("hex")
    (tmp_path / "chip.repl").write_text(PLATFORM)
    (tmp_path / "run.resc").write_text(SCRIPT.format(folder=tmp_path, image=image))
    command = [os.environ["ARENITE_RENODE"], "--disable-gui", "--console", tmp_path / "run.resc"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as renode:
        try:
            wait_for((tmp_path / "uart").exists)
            where = ["--board", board, "--port", tmp_path / "uart"]
            outcome = cli("test", *where, "--json")
            (run,) = json.loads(outcome.out)["runs"]
            assert (outcome.code, run["target"]["where"]) == (0, "emulator"), outcome.err
            assert run["summary"]["passed"] == len(run["cases"])
            checked = cli("boards", "--check", *where, "--json")
            checks = checks_of(checked)
            assert (checks["counter"], checks["fault"], checks["timeout"]) == (True, True, True)
        finally:
            for process in [*psutil.Process(renode.pid).children(recursive=True), renode]:
                process.kill()
