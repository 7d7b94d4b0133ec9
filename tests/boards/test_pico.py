"""The Pico's start-up, from where its boot ROM leaves off, and the files that flash it."""

import json
import shutil
import struct
import sys
import zlib

import pytest
from intelhex import IntelHex
from support import ROOT, edit, need, need_board, other_tools, run
from support.silicon import SYST_CSR, SYST_RVR, VTOR, Chip, Registers, Svd
from unicorn import arm_const

from arenite.chips.boards import find_board
from arenite.deploy.toolchains.firmware import build_firmware, read_firmware
from arenite.errors import InputError, ToolchainError

MHZ, FLASH, STAGE = 1_000_000, 0x10000000, 0x20041F00
BLOCKS = {"IO_BANK0": 5, "IO_QSPI": 6, "PADS_BANK0": 8, "PADS_QSPI": 9, "PLL_SYS": 12, "UART0": 22}
QSPI_PADS = [f"PADS_QSPI.GPIO_QSPI_{pin}" for pin in ("SCLK", "SD0", "SD1", "SD2", "SD3")]


def rp2040():
    """pyOCD has no SVD for this chip. A slow test compares these figures with the Pico SDK's."""
    chip = Registers()
    chip.interrupts["UART0_IRQ"] = 20
    add = chip.add
    add("SSI.CTRLR0", 0x18000000, SPI_FRF=(22, 21), DFS_32=(20, 16), TMOD=(9, 8))
    for name, offset in {"CTRLR1": 4, "SSIENR": 8, "SER": 16, "BAUDR": 20, "DR0": 0x60}.items():
        add(f"SSI.{name}", 0x18000000 + offset)
    add("SSI.SR", 0x18000028, TFE=2)
    add("SSI.RX_SAMPLE_DLY", 0x180000F0)
    phases = {"WAIT_CYCLES": (15, 11), "INST_L": (9, 8), "ADDR_L": (5, 2), "TRANS_TYPE": (1, 0)}
    add("SSI.SPI_CTRLR0", 0x180000F4, 0x3000000, XIP_CMD=(31, 24), **phases)
    add("CLOCKS.CLK_REF_CTRL", 0x40008030, SRC=(1, 0))
    add("CLOCKS.CLK_SYS_CTRL", 0x4000803C, AUXSRC=(7, 5), SRC=0)
    for clock, address in ("REF", 0x40008034), ("SYS", 0x40008040):
        add(f"CLOCKS.CLK_{clock}_DIV", address, 0x100)
        add(f"CLOCKS.CLK_{clock}_SELECTED", address + 4, 1)
    add("CLOCKS.CLK_PERI_CTRL", 0x40008048, ENABLE=11, AUXSRC=(7, 5))
    add("RESETS.RESET", 0x4000C000, 0x1FFFFFF, DMA=2, **BLOCKS)
    add("RESETS.RESET_DONE", 0x4000C008, **BLOCKS)
    for pin in 0, 1:
        add(f"IO_BANK0.GPIO{pin}_CTRL", 0x40014004 + 8 * pin, 0x1F, FUNCSEL=(4, 0))
        add(f"PADS_BANK0.GPIO{pin}", 0x4001C004 + 4 * pin, 0x56, OD=7, IE=6, PUE=3, PDE=2)
    for index, pad in enumerate(QSPI_PADS):
        add(pad, 0x40020004 + 4 * index, 0x52 if index else 0x56)
    add("XOSC.CTRL", 0x40024000, ENABLE=(23, 12), FREQ_RANGE=(11, 0))
    add("XOSC.STATUS", 0x40024004, STABLE=31)
    add("XOSC.STARTUP", 0x4002400C, DELAY=(13, 0))
    add("PLL_SYS.CS", 0x40028000, 1, LOCK=31, REFDIV=(5, 0))
    add("PLL_SYS.PWR", 0x40028004, 0x2D, VCOPD=5, POSTDIVPD=3, PD=0)
    add("PLL_SYS.FBDIV_INT", 0x40028008)
    add("PLL_SYS.PRIM", 0x4002800C, 0x77000, POSTDIV1=(18, 16), POSTDIV2=(14, 12))
    add("UART0.UARTDR", 0x40034000)
    add("UART0.UARTFR", 0x40034018, 0x90, RXFE=4)
    add("UART0.UARTIBRD", 0x40034024)
    add("UART0.UARTFBRD", 0x40034028)
    add("UART0.UARTLCR_H", 0x4003402C, WLEN=(6, 5), FEN=4, STP2=3, PEN=1)
    add("UART0.UARTCR", 0x40034030, 0x300, RXE=9, TXE=8, UARTEN=0)
    add("UART0.UARTIMSC", 0x40034038, RTIM=6, RXIM=4)
    add("WATCHDOG.CTRL", 0x40058000, 0x7000000, ENABLE=30)
    add("WATCHDOG.REASON", 0x40058008, TIMER=0)
    add("VREG_AND_CHIP_RESET.CHIP_RESET", 0x40064008, HAD_RUN=16, HAD_POR=8)
    return chip


def mpeg2_crc(data):
    """By way of zlib's, which is the same polynomial seen in a mirror."""
    crc = zlib.crc32(bytes(int(f"{byte:08b}"[::-1], 2) for byte in data)) ^ 0xFFFFFFFF
    return int(f"{crc:032b}"[::-1], 2)


class Pico(Chip):
    """After every write it checks the rules of the RP2040's datasheet."""

    regions = ((0x18000000, 0x1000), (0x40000000, 0x70000), (0xE0000000, 0x100000))

    def __init__(self, broken=None, quad=True):
        super().__init__(rp2040())
        self.names = {address: name for name, address in self.svd.address.items()}
        self.broken, self.quad, self.problems = broken, quad, []
        self.incoming, self.answers, self.to_flash = [], [], []
        self.divisor, self.stage = None, None
        self["RESETS.RESET:IO_QSPI"] = self["RESETS.RESET:PADS_QSPI"] = 0
        self["SSI.SR:TFE"] = self["SSI.SSIENR"] = self["SSI.SER"] = 1

    def enter(self):
        stage = self.stage or bytes(self.cpu.mem_read(FLASH, 256))
        assert stage[252:] == struct.pack("<I", mpeg2_crc(stage[:252]))
        self.cpu.mem_write(STAGE, stage)
        self.cpu.reg_write(arm_const.UC_ARM_REG_SP, STAGE)
        return STAGE | 1

    def pll_hz(self):
        vco = 12 * MHZ / self["PLL_SYS.CS:REFDIV"] * self["PLL_SYS.FBDIV_INT"]
        assert 750 * MHZ <= vco <= 1600 * MHZ
        return vco / self["PLL_SYS.PRIM:POSTDIV1"] / self["PLL_SYS.PRIM:POSTDIV2"]

    def on_pll(self):
        return self["CLOCKS.CLK_SYS_SELECTED"] == 2

    def core_hz(self):
        reference = {1: 6.5 * MHZ, 4: 12 * MHZ}[self["CLOCKS.CLK_REF_SELECTED"]]
        source = self.pll_hz() if self.on_pll() else reference * 256 / self["CLOCKS.CLK_REF_DIV"]
        return source * 256 / self["CLOCKS.CLK_SYS_DIV"]

    def baud(self):
        assert self["CLOCKS.CLK_PERI_CTRL:AUXSRC"] == 0
        return self.core_hz() / 16 / self.divisor

    def reads_flash_with(self):
        fields = ("XIP_CMD", "INST_L", "ADDR_L", "WAIT_CYCLES", "TRANS_TYPE")
        assert (self["SSI.SSIENR"], self["SSI.CTRLR1"]) == (1, 0)
        assert (self["SSI.CTRLR0:TMOD"], self["SSI.CTRLR0:DFS_32"]) == (3, 31)
        phases = [self[f"SSI.SPI_CTRLR0:{field}"] for field in fields]
        return (self["SSI.CTRLR0:SPI_FRF"], self["SSI.BAUDR"], *phases)

    def react(self, address, value):
        name = self.names.get(address, "")
        block = name.partition(".")[0]
        if name == "SSI.DR0":
            self.answers.append(2 * (self.quad and self.to_flash[-1:] == [0x35]))
            self.to_flash.append(value)
        if name == "UART0.UARTLCR_H":
            self.divisor = self["UART0.UARTIBRD"] + self["UART0.UARTFBRD"] / 64
        for held, at in ((n.partition(".")[0], a) for a, n in self.names.items()):
            if held in BLOCKS and self[f"RESETS.RESET:{held}"]:
                self.words[at] = self.svd.reset[at]
        was_on_pll = self.on_pll()
        crystal = self["XOSC.CTRL:ENABLE"] == 0xFAB and self.broken != "crystal"
        powered = not (self["PLL_SYS.PWR:PD"] or self["PLL_SYS.PWR:VCOPD"])
        locked = crystal and powered and self.broken != "pll"
        self["XOSC.STATUS:STABLE"], self["PLL_SYS.CS:LOCK"] = crystal, locked
        self["CLOCKS.CLK_REF_SELECTED"] = 1 << self["CLOCKS.CLK_REF_CTRL:SRC"]
        self["CLOCKS.CLK_SYS_SELECTED"] = 1 << self["CLOCKS.CLK_SYS_CTRL:SRC"]
        self["RESETS.RESET_DONE"] = self["RESETS.RESET"] ^ 0x1FFFFFF
        if not self["CLOCKS.CLK_PERI_CTRL:ENABLE"]:
            self["RESETS.RESET_DONE:UART0"] = 0
        setting = block == "SSI" and name not in ("SSI.SSIENR", "SSI.DR0")
        rules = {
            "a known register": name or address >= 0xE0000000,
            "out of reset": block not in BLOCKS or self[f"RESETS.RESET_DONE:{block}"],
            "the flash's pins": not any(self[f"RESETS.RESET:{b}_QSPI"] for b in ("IO", "PADS")),
            "SSI set while off": not setting or not self["SSI.SSIENR"],
            "PLL set while unused": block != "PLL_SYS" or not was_on_pll,
            "a running crystal": self["CLOCKS.CLK_REF_SELECTED"] != 4 or crystal,
            "a running PLL": not self.on_pll() or (locked and not self["PLL_SYS.PWR:POSTDIVPD"]),
            "133 MHz": not locked or self.core_hz() <= 133 * MHZ,
        }
        self.problems += [rule for rule, kept in rules.items() if not kept]

    def load(self, address):
        match self.names.get(address):
            case "SSI.DR0":
                return self.answers.pop(0)
            case "UART0.UARTDR":
                return self.incoming.pop(0)
            case "UART0.UARTFR":
                self["UART0.UARTFR:RXFE"] = not self.incoming
        return self[address]


@pytest.mark.parametrize(("broken", "mhz"), [(None, 125), ("pll", 12), ("crystal", 6.5)])
def test_start_up(broken, mhz):
    chip = Pico(broken)
    info = chip.boot("pico")
    assert (chip.problems, info.emulated) == ([], False)
    assert info.clock_hz == info.counter_hz == chip.core_hz() == mhz * MHZ
    assert chip["XOSC.CTRL:FREQ_RANGE"] == 0xAA0
    assert chip["XOSC.STARTUP:DELAY"] * 256 / (12 * MHZ) >= 0.006
    assert (chip[VTOR], chip[SYST_CSR], chip[SYST_RVR]) == (FLASH + 256, 7, mhz * 10_000 - 1)

    assert chip.baud() == pytest.approx(115200, rel=0.005)
    assert [chip[f"UART0.UARTLCR_H:{f}"] for f in ("WLEN", "FEN", "STP2", "PEN")] == [3, 1, 0, 0]
    assert all(chip[f"UART0.UARTCR:{field}"] for field in ("UARTEN", "TXE", "RXE"))
    assert (chip["UART0.UARTIMSC:RXIM"], chip["UART0.UARTIMSC:RTIM"]) == (1, 1)
    assert [chip[f"IO_BANK0.GPIO{pin}_CTRL:FUNCSEL"] for pin in (0, 1)] == [2, 2]
    assert [chip[f"PADS_BANK0.GPIO1:{field}"] for field in ("IE", "PUE", "PDE")] == [1, 1, 0]
    assert chip.interrupts_enabled() == {chip.svd.interrupts["UART0_IRQ"]}
    assert chip.manifest.defines["BOARD_INTERRUPTS"] > chip.svd.interrupts["UART0_IRQ"]


def test_start_up_after_a_reset_of_the_core_alone():
    """The firmware before ran at 100 MHz, with a watchdog and DMA."""
    chip = Pico()
    chip.boot("pico")
    chip["PLL_SYS.FBDIV_INT"], chip["WATCHDOG.CTRL:ENABLE"], chip["RESETS.RESET:DMA"] = 100, 1, 0
    chip["VREG_AND_CHIP_RESET.CHIP_RESET:HAD_POR"] = 1
    chip.answers.clear()
    info = chip.boot("pico")
    assert (chip.problems, chip.core_hz(), info.reset_cause) == ([], 125e6, "software")
    assert (chip["WATCHDOG.CTRL:ENABLE"], chip["RESETS.RESET:DMA"]) == (0, 1)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("VREG_AND_CHIP_RESET.CHIP_RESET:HAD_POR", "power"),
        ("VREG_AND_CHIP_RESET.CHIP_RESET:HAD_RUN", "pin"),
        ("WATCHDOG.REASON:TIMER", "watchdog"),
    ],
)
def test_the_reset_cause_is_reported(flag, cause):
    chip = Pico()
    chip[flag] = 1
    assert chip.boot("pico").reset_cause == cause


def test_bytes_go_both_ways_at_another_baud_rate():
    chip = Pico()
    chip.boot("pico", 921600)
    assert chip.baud() == pytest.approx(921600, rel=0.005)
    chip.incoming += [0x41, 0x800 | 0x42]  # the second comes with the flag of an overrun
    chip.call("board_interrupt")
    chip.call("board_write", 0x43)
    assert (chip.received(), chip.wrote("UART0.UARTDR")) == (b"AB", [0x43])


@pytest.mark.parametrize(
    ("quad", "sent", "settings"),
    [
        (True, [0x35, 0, 0xEB, 0xA0], (2, 2, 0xA0, 0, 8, 4, 2)),
        (False, [0x35, 0], (0, 4, 0x03, 2, 6, 0, 0)),
    ],
)
def test_the_boot_stage_reads_four_bits_at_a_time_only_if_the_flash_can(quad, sent, settings):
    assert mpeg2_crc(b"123456789") == 0x0376E6E7  # this CRC's published check value
    chip = Pico(quad=quad)
    chip.boot("pico")
    assert (chip.to_flash, chip.reads_flash_with(), chip.problems) == (sent, settings, [])


@pytest.fixture
def own_pico(tmp_path):
    """A copy of the board's folder, with one text replaced in one file."""

    def edited(name, old, new):
        need_board("pico")
        file = shutil.copytree(ROOT / "boards/pico", tmp_path / "own") / name
        edit(file, old, new)
        return str(file.parent)

    return edited


def test_a_boot_stage_of_your_own_gets_its_own_checksum(own_pico):
    chip = Pico(quad=False)
    chip.boot(own_pico("boot2.S", "ADDRESS), 4", "ADDRESS), 8"))
    assert chip["SSI.BAUDR"] == 8


def test_a_boot_stage_of_the_wrong_size_is_refused(own_pico):
    with pytest.raises(ToolchainError, match=r"\.boot2 of own\.elf has 512 bytes"):
        build_firmware(find_board(own_pico("boot2.S", ".org 256 - 4", ".org 512 - 4")))


def test_a_family_that_is_not_32_bits_is_refused(own_pico):
    with pytest.raises(InputError, match="uf2_family is 0x1e48bff56"):
        find_board(own_pico("board.toml", "0xE48B", "0x1E48B"))


def flashed_by(uf2):
    """What the boot ROM would write, from blocks that it would accept."""
    blocks = list(struct.iter_unpack("<4s7I256s220xI", uf2.read_bytes()))
    for number, (*header, _, end) in enumerate(blocks):
        place = [FLASH + 256 * number, 256, number, len(blocks)]
        assert (header, end) == ([b"UF2\n", 0x9E5D5157, 0x2000, *place, 0xE48BFF56], 0x0AB16F30)
    return b"".join(block[-2] for block in blocks)


def test_every_file_of_a_build_holds_the_same_image(cli, tmp_path):
    need_board("pico")
    assert ".uf2" in cli("build", "--board", "pico", "-o", tmp_path).out
    run("arm-none-eabi-objcopy", "-O", "binary", "pico.elf", "from-elf", cwd=tmp_path)
    assert (tmp_path / "from-elf").read_bytes() == (tmp_path / "pico.bin").read_bytes()
    image = IntelHex(str(tmp_path / "pico.hex")).tobinstr()
    assert (tmp_path / "pico.bin").read_bytes()[:512] == image[:512]  # later gaps differ
    assert flashed_by(tmp_path / "pico.uf2") == image + b"\xff" * (-len(image) % 256)

    assert json.loads((tmp_path / "pico.json").read_text())["uf2_family"] == 0xE48BFF56
    (tmp_path / "pico.uf2").unlink()
    with pytest.raises(InputError, match=r"lacks pico\.uf2"):
        read_firmware(tmp_path, "pico")


def test_a_program_in_flash_is_in_the_uf2_file_too_with_no_gap_before_it():
    firmware = build_firmware(need_board("pico"))
    image = IntelHex(str(firmware.file("hex"))).tobinstr()
    offset = len(image) + 5000
    with firmware.with_program(FLASH + offset, b"program") as both:
        assert flashed_by(both.file("uf2")).rstrip(b"\xff") == image + b"\xff" * 5000 + b"program"


@pytest.fixture
def sdk():
    need("apt-get")
    return other_tools.pico_sdk() / "src"


@pytest.mark.slow
def test_the_registers_are_those_of_raspberry_pis_svd(sdk):
    ours, theirs = rp2040(), Svd((sdk / "rp2040/hardware_regs/RP2040.svd").read_bytes())
    assert ours.interrupts.items() <= theirs.interrupts.items()
    assert ours.address.items() <= theirs.address.items()
    assert ours.reset.items() <= theirs.reset.items()
    assert [n for n, f in ours.fields.items() if not f.items() <= theirs.fields[n].items()] == []


@pytest.mark.slow
def test_the_pico_sdks_boot_stage_passes_our_check_and_leaves_the_same_settings(sdk, tmp_path):
    folder = sdk / "rp2040/boot_stage2"
    (tmp_path / "pico").mkdir()
    (tmp_path / "pico/asm_helper.S").write_text(
        "#define _u(x) x\n"
        ".macro pico_default_asm_setup\n.syntax unified\n.thumb\n.endm\n"
        ".macro regular_func name\n\\name:\n.endm\n"
    )
    headers = [tmp_path, folder / "asminclude", sdk / "rp2040/hardware_regs/include"]
    flags = ["-mcpu=cortex-m0plus", "-DPICO_FLASH_SPI_CLKDIV=2", *(f"-I{h}" for h in headers)]
    for command in (
        ["arm-none-eabi-gcc", *flags, "-nostdlib", folder / "boot2_w25q080.S", "-o", "elf"],
        ["arm-none-eabi-objcopy", "-O", "binary", "elf", "bin"],
        [sys.executable, folder / "pad_checksum", "-s", "0xffffffff", "bin", "sealed.S"],
    ):
        run(*command, cwd=tmp_path)
    rows = (tmp_path / "sealed.S").read_text().split(".byte")[1:]

    ours, theirs = Pico(), Pico()
    theirs.stage = bytes(int(byte, 16) for row in rows for byte in row.split(","))
    for chip in ours, theirs:
        chip.boot("pico")
    settings = [*(name for name in ours.svd.address if name.startswith("SSI.")), *QSPI_PADS]
    assert {name: ours[name] for name in settings} == {name: theirs[name] for name in settings}
    assert theirs.problems == []
