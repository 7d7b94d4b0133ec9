"""The start-up of both micro:bits and the nRF52840 DK, against Nordic's SVDs."""

import pytest
from support.silicon import Chip, svd

BOARDS = {
    "microbit": {
        "svd": "nrf51.svd",
        "psel": "UART0.PSEL",
        "pins": (("GPIO", 24), ("GPIO", 25)),
        "irq": "UART0",
        "hz": 16e6,
    },
    "microbit-v2": {
        "svd": "nrf52833.svd",
        "psel": "UART0.PSEL.",
        "pins": (("P0", 6), ("P1", 8)),
        "irq": "UARTE0_UART0",
        "hz": 64e6,
    },
    "nrf52840-dk": {
        "svd": "nrf52840.svd",
        "psel": "UART0.PSEL.",
        "pins": (("P0", 6), ("P0", 8)),
        "irq": "UARTE0_UART0",
        "hz": 64e6,
    },
}
APPROTECT_DISABLE = 0x40000558  # from Nordic's header; the SVD is older than that register


class Nrf(Chip):
    def __init__(self, board, crystal=True):
        super().__init__(svd(BOARDS[board]["svd"]))
        self.crystal, self.flash_writes = crystal, []

    def react(self, address, value):
        if address == self.svd.address["CLOCK.TASKS_HFCLKSTART"]:
            self["CLOCK.EVENTS_HFCLKSTARTED"] = self.crystal
        if 0x10001000 <= address < 0x10002000:
            self.flash_writes.append((address, value, self["NVMC.CONFIG:WEN"]))


@pytest.mark.parametrize("crystal", [True, False])
@pytest.mark.parametrize("board", BOARDS)
def test_start_up(board, crystal):
    chip, facts = Nrf(board, crystal), BOARDS[board]
    info = chip.boot(board)
    assert (info.clock_hz, info.counter_hz, info.reset_cause) == (facts["hz"], 16e6, "power")
    assert chip["TIMER0.BITMODE"] == chip.svd.value("TIMER0.BITMODE", "BITMODE", "32Bit")
    assert (chip["TIMER0.PRESCALER"], chip["TIMER0.CC[1]"]) == (0, 160_000)
    for register in (
        *("CLOCK.TASKS_HFCLKSTART", "TIMER0.TASKS_START", "TIMER0.INTENSET:COMPARE1"),
        *(
            "UART0.TASKS_STARTRX",
            "UART0.TASKS_STARTTX",
            "UART0.INTENSET:RXDRDY",
            "UART0.INTENSET:ERROR",
        ),
    ):
        assert chip[register] == 1, register

    for line, (port, pin) in zip(("TXD", "RXD"), facts["pins"], strict=True):
        select = facts["psel"] + line
        if port == "GPIO":
            assert chip[select] == pin
        else:
            assert "P{}.{}".format(chip[f"{select}:PORT"], chip[f"{select}:PIN"]) == f"{port}.{pin}"
            assert chip[f"{select}:CONNECT"] == chip.svd.value(select, "CONNECT", "Connected")
        configuration = [chip[f"{port}.PIN_CNF[{pin}]:{field}"] for field in ("DIR", "INPUT")]
        assert configuration == [line == "TXD", 0]
        assert line == "RXD" or chip[f"{port}.OUTSET"] == 1 << pin
    assert chip["UART0.ENABLE"] == chip.svd.value("UART0.ENABLE", "ENABLE", "Enabled")
    assert chip["UART0.BAUDRATE"] == chip.svd.value("UART0.BAUDRATE", "BAUDRATE", "Baud115200")
    assert chip["UART0.BAUDRATE"] * 16e6 / 2**32 == pytest.approx(115200, rel=0.005)
    assert chip.interrupts_enabled() == {chip.svd.interrupts[n] for n in (facts["irq"], "TIMER0")}
    assert {a for a, _ in chip.writes if a < 0xE0000000} <= set(chip.svd.address.values())
    if board == "microbit":  # whose core has no SysTick
        assert not [a for a, _ in chip.writes if 0xE000E010 <= a < 0xE000E020]
    else:
        assert chip["NVMC.ICACHECNF:CACHEEN"]


@pytest.mark.parametrize(
    ("board", "variant", "uicr", "written", "software"),
    [
        ("nrf52840-dk", b"AAD0", 0xFFFFFFFF, False, 0),
        ("nrf52840-dk", b"AAF0", 0xFFFFFFFF, True, 0x5A),
        ("nrf52840-dk", b"AAF0", 0x5A, False, 0x5A),
        ("nrf52840-dk", b"AAF0", 0, False, 0),
        ("microbit-v2", b"AAA0", 0xFFFFFFFF, False, 0),
        ("microbit-v2", b"AAB0", 0xFFFFFFFF, True, 0x5A),
    ],
)
def test_the_debug_port_stays_open_on_new_chips_and_old_ones_are_left_alone(
    board, variant, uicr, written, software
):
    chip = Nrf(board)
    chip["FICR.INFO.VARIANT"], chip["UICR.APPROTECT"] = int.from_bytes(variant, "big"), uicr
    chip.boot(board)
    assert chip.flash_writes == [(chip.svd.address["UICR.APPROTECT"], 0x5A, 1)] * written
    assert (chip[APPROTECT_DISABLE], chip["NVMC.CONFIG:WEN"]) == (software, 0)


@pytest.mark.parametrize("board", BOARDS)
def test_the_interrupt_clears_an_overrun_and_feeds_a_leftover_watchdog(board):
    chip = Nrf(board)
    chip["POWER.RESETREAS:DOG"] = 1
    assert chip.boot(board).reset_cause == "watchdog"
    for register in (
        "UART0.EVENTS_ERROR",
        "UART0.ERRORSRC:OVERRUN",
        "UART0.EVENTS_RXDRDY",
        "WDT.RUNSTATUS",
        "TIMER0.EVENTS_COMPARE[1]",
    ):
        chip[register] = 1
    chip["UART0.RXD"] = 0x41
    assert chip.call("board_interrupt") & 1
    assert (chip["UART0.EVENTS_ERROR"], chip.wrote("UART0.ERRORSRC"), chip.received()) == (
        0,
        [1],
        b"A",
    )
    assert {chip[f"WDT.RR[{n}]"] for n in range(8)} == {chip.svd.value("WDT.RR[0]", "RR", "Reload")}


def test_the_counter_passes_32_bits():
    chip = Nrf("microbit")
    chip.boot("microbit")
    for count in 2**31, 2**32 - 1, 2**32 + 5:
        chip["TIMER0.CC[0]"] = count % 2**32
        assert chip.call("board_counter") == count


def test_the_dks_rts_is_driven_low_before_the_first_byte():
    chip = Nrf("nrf52840-dk")
    chip.boot("nrf52840-dk")
    assert (chip.wrote("P0.OUTCLR"), chip["P0.PIN_CNF[5]:DIR"]) == ([1 << 5], 1)
    order = [address for address, _ in chip.writes]
    places = [order.index(chip.svd.address[r]) for r in ("P0.OUTCLR", "P0.PIN_CNF[5]", "UART0.TXD")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["LOCKUP"], "lockup"),
        (["SREQ"], "software"),
        (["RESETPIN", "LOCKUP", "DOG", "SREQ"], "pin"),  # erratum 136
    ],
)
def test_the_reset_cause_is_reported_and_cleared(flags, cause):
    chip = Nrf("nrf52840-dk")
    for flag in flags:
        chip[f"POWER.RESETREAS:{flag}"] = 1
    before = chip["POWER.RESETREAS"]
    assert (chip.boot("nrf52840-dk").reset_cause, chip.wrote("POWER.RESETREAS")) == (
        cause,
        [before],
    )
