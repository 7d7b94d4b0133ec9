"""The start-up code that every Cortex-M board shares."""

import shutil
import struct

import pytest
from intelhex import IntelHex
from support import ROOT, edit, need_board, run
from support.boards import checks_of
from support.silicon import CPUID, ICSR, ROM_TABLE, SYST_CSR, Chip
from support.wire import Wire, qemu
from unicorn import arm_const

from arenite.chips.boards import find_board
from arenite.deploy.toolchains.firmware import build_firmware


def test_the_firmware_takes_interrupts_and_faults_behind_a_boot_loader(cli, tmp_path):
    """The loader masks interrupts and jumps to the firmware. Its own vectors are all zero."""
    need_board("mps2-an386")
    folder = shutil.copytree(ROOT / "boards/mps2-an386", tmp_path / "behind")
    edit(folder / "board.toml", "origin = 0x0000_0000", "origin = 0x8000")
    board = find_board(str(folder))
    image = IntelHex(str(build_firmware(board).file("hex")))
    stack, entry = struct.unpack("<2I", image.gets(0x8000, 8))
    image.puts(0, struct.pack("<2I", stack, 0x401))
    image.puts(0x400, struct.pack("<4HI", 0xB672, 0x4801, 0x4700, 0, entry))  # cpsid i; ldr; bx
    image.write_hex_file(str(tmp_path / "both.hex"), write_start_addr=False)

    with Wire(qemu(board, tmp_path / "both.hex")) as wire:
        outcome = cli("boards", "--check", "--board", folder, "--port", wire.port, "--json")

    checks = checks_of(outcome)
    assert (checks["fault"], checks["timeout"]) == (True, True)


def test_interrupts_that_a_boot_loader_left_running_are_stopped():
    class AfterLoader(Chip):
        def enter(self):
            self.writes += [(0xE000E100, 1 << 9), (0xE000E11C, 1 << 15)]
            self.words[SYST_CSR] = 7
            self.cpu.reg_write(arm_const.UC_ARM_REG_PRIMASK, 1)
            return super().enter()

    chip = AfterLoader()
    chip.boot("mps2-an386")
    assert chip.interrupts_enabled() == {0}  # the UART's
    assert (chip.wrote(SYST_CSR), chip.wrote(ICSR)) == ([0, 7], [1 << 25])  # PENDSTCLR
    assert chip.cpu.reg_read(arm_const.UC_ARM_REG_PRIMASK) == 0


@pytest.mark.parametrize(
    ("board", "cpuid", "rom_table", "emulated"),
    [
        ("mps2-an383", 0x410CC601, 0, False),  # a Cortex-M0+, whose program cannot see the table
        ("mps2-an383", 0x410FC231, 0, True),  # QEMU's Cortex-M3
        ("mps2-an386", 0x410FC241, 0xFFF0F003, False),
        ("mps2-an386", 0x410FC240, 0, True),
    ],
)
def test_only_an_emulator_is_taken_for_one(board, cpuid, rom_table, emulated):
    chip = Chip()
    chip.words |= {CPUID: cpuid, ROM_TABLE: rom_table}
    assert chip.boot(board).emulated == emulated


def test_each_wfi_has_sts_workaround_after_it():
    elf = build_firmware(need_board("nucleo-f446re")).file("elf")
    lines = [line.split("\t") for line in run("arm-none-eabi-objdump", "-d", elf).splitlines()]
    names = [line[2].strip() for line in lines if len(line) > 2]
    after = {tuple(names[at + 1 : at + 5]) for at, name in enumerate(names) if name == "wfi"}
    assert after == {("nop", "nop", "nop", "isb")}
