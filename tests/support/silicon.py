"""Runs a board's start-up code under unicorn, against a model of its registers."""

import struct
import zipfile
from functools import cache
from importlib.resources import files
from types import SimpleNamespace
from xml.etree import ElementTree

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const, riscv_const

from arenite.toolchains.firmware import build_firmware
from support import need_board

RESET_CAUSES = ["unknown", "power", "pin", "software", "watchdog", "lockup"]
ARM_REGIONS = [(0x10000000, 0x2000), (0x40000000, 0x20000000), (0xE0000000, 0x100000)]
RISCV_REGIONS = [(0x02000000, 0x10000), (0x0C000000, 0x400000), (0x10000000, 0x20000)]
ROM_TABLE = 0xE00FF000


class Svd:
    """A vendor's description of a chip, from pyOCD's copy. Registers go by "RCC.CR"."""

    def __init__(self, name):
        with (files("pyocd") / "debug/svd/svd_data.zip").open("rb") as file:
            root = ElementTree.fromstring(zipfile.ZipFile(file).read(name))
        self.address, self.reset, self.fields, self.interrupts = {}, {}, {}, {}
        peripherals = {p.findtext("name"): p for p in root.iter("peripheral")}
        for prefix, peripheral in peripherals.items():
            base = int(peripheral.findtext("baseAddress"), 0)
            for interrupt in peripheral.iter("interrupt"):
                self.interrupts[interrupt.findtext("name")] = int(interrupt.findtext("value"))
            if (registers := peripheral.find("registers")) is None:
                registers = peripherals[peripheral.get("derivedFrom")].find("registers")
            self._add(prefix, base, registers)

    def _add(self, prefix, base, group):
        for node in group:
            if node.tag not in ("register", "cluster"):
                continue
            for index in range(int(node.findtext("dim", "1"), 0)):
                name = f"{prefix}.{node.findtext('name').replace('%s', str(index))}"
                step = int(node.findtext("dimIncrement", "0"), 0)
                address = base + int(node.findtext("addressOffset"), 0) + index * step
                if node.tag == "cluster":
                    self._add(name, address, node)
                    continue
                self.address[name] = address
                self.reset[address] = self.reset.get(address) or int(
                    node.findtext("resetValue", "0"), 16
                )
                self.fields[name] = {field.findtext("name"): field for field in node.iter("field")}

    def bits(self, register, field):
        """The lowest bit and the width. ST lists some fields bit by bit, as PLLN0 to PLLN8."""
        fields = self.fields[register]
        parts = (
            [fields[field]]
            if field in fields
            else [fields[f"{field}{i}"] for i in range(9) if f"{field}{i}" in fields]
        )
        low = int(parts[0].findtext("bitOffset") or parts[0].findtext("lsb"))
        widths = (
            p.findtext("bitWidth") or int(p.findtext("msb")) - int(p.findtext("lsb")) + 1
            for p in parts
        )
        return low, sum(map(int, widths))

    def value(self, register, field, name):
        values = self.fields[register][field].iter("enumeratedValue")
        return next(int(v.findtext("value"), 0) for v in values if v.findtext("name") == name)


svd = cache(Svd)


class Chip:
    """Registers keep what is written. A subclass's `react` adds what the silicon does."""

    def __init__(self, description=None):
        self.svd = description
        self.words = {**(description.reset if description else {}), ROM_TABLE: 0xFFF0F003}
        self.writes, self.reads = [], []

    def __getitem__(self, name):
        """A register as "RCC.CR", a field as "RCC.CR:PLLON", or an address."""
        if isinstance(name, int):
            return self.words.get(name, 0)
        register, _, field = name.partition(":")
        low, width = self.svd.bits(register, field) if field else (0, 32)
        return self[self.svd.address[register]] >> low & (1 << width) - 1

    def __setitem__(self, name, value):
        register, _, field = name.partition(":")
        low, width = self.svd.bits(register, field) if field else (0, 32)
        mask = (1 << width) - 1 << low
        self.words[self.svd.address[register]] = self[register] & ~mask | int(value) << low

    def react(self, address, value):
        """After a write."""

    def load(self, address):
        return self[address]

    def interrupts_enabled(self):
        enabled = set()
        for address, value in self.writes:
            if 0xE000E100 <= address < 0xE000E140:
                enabled |= {
                    8 * (address - 0xE000E100) + bit for bit in range(32) if value >> bit & 1
                }
        return enabled

    def boot(self, name, baud=None):
        """Runs from reset until the server is started. Returns what board_init reported."""
        board = need_board(name)
        self.arm = board.manifest.core.startswith("cortex")
        if self.arm:
            self.cpu = cpu = unicorn.Uc(
                unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS
            )
            cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
        else:
            self.cpu = cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        for memory in board.manifest.flash, board.manifest.ram:
            cpu.mem_map(memory.origin, memory.bytes)
        for base, size in ARM_REGIONS if self.arm else RISCV_REGIONS:
            cpu.mmio_map(base, size, self._read, base, self._write, base)

        firmware = build_firmware(board, baud)
        cpu.mem_write(board.manifest.flash.origin, firmware.file("bin").read_bytes())
        with firmware.file("elf").open("rb") as file:
            table = ELFFile(file).get_section_by_name(".symtab")
            self.symbols = {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}
        start = board.manifest.flash.origin
        if self.arm:
            stack, start = struct.unpack("<2I", cpu.mem_read(start, 8))
            cpu.reg_write(arm_const.UC_ARM_REG_SP, stack)
        self._run(start, "board_init")
        result = cpu.reg_read(arm_const.UC_ARM_REG_R0 if self.arm else riscv_const.UC_RISCV_REG_A0)
        self._run(self.symbols["board_init"], "arn_server_init")
        clock_hz, counter_hz, cause = struct.unpack("<2IB", cpu.mem_read(result, 9))
        return SimpleNamespace(
            clock_hz=clock_hz, counter_hz=counter_hz, reset_cause=RESET_CAUSES[cause]
        )

    def call(self, function):
        """For Arm. Returns the 64 bits in r1 and r0."""
        self.cpu.reg_write(arm_const.UC_ARM_REG_LR, self.symbols["arn_server_init"])
        self._run(self.symbols[function], "arn_server_init")
        low, high = map(self.cpu.reg_read, (arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R1))
        return high << 32 | low

    def received(self):
        count = int.from_bytes(self.cpu.mem_read(self.symbols["received_in"], 4), "little")
        return bytes(self.cpu.mem_read(self.symbols["received"], count))

    def _run(self, start, until):
        end = self.symbols[until] & ~1
        self.cpu.ctl_flush_tb()
        self.cpu.emu_start(start, end, count=20_000_000)
        pc = self.cpu.reg_read(arm_const.UC_ARM_REG_PC if self.arm else riscv_const.UC_RISCV_REG_PC)
        assert pc == end, f"start-up is stuck at {pc:#x}"

    def _read(self, cpu, offset, size, base):
        self.reads.append(base + offset)
        return self.load(base + offset)

    def _write(self, cpu, offset, size, value, base):
        self.writes.append((base + offset, value))
        self.words[base + offset] = value
        self.react(base + offset, value)
