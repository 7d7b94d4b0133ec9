"""The Nucleos' start-up. The F429's SVD has these chips' RCC, PWR, FLASH, GPIO and USART2."""

import pytest
from support.silicon import CPACR, ICSR, SYST_CSR, SYST_CVR, SYST_RVR, Chip, svd

MHZ = 1_000_000
# In MHz, at 2.7 to 3.6 V. `waits` is the fastest clock for each number of wait states.
LIMITS = {
    "nucleo-f401re": {
        "core": 84,
        "apb": (42, 84),
        "vco": (192, 432),
        "vos": 2,
        "waits": [30, 60, 84],
    },
    "nucleo-f411re": {
        "core": 100,
        "apb": (50, 100),
        "vco": (100, 432),
        "vos": 3,
        "waits": [30, 64, 90, 100],
    },
    "nucleo-f446re": {
        "core": 180,
        "apb": (45, 90),
        "vco": (100, 432),
        "vos": 3,
        "waits": [30, 60, 90, 120, 150, 180],
    },
}


class Stm32(Chip):
    """After every write it checks that the chip is within its limits."""

    def __init__(self, board, broken=None):
        super().__init__(svd("STM32F429x.svd"))
        self.limits, self.broken, self.problems = LIMITS[board], broken, []

    def vco_hz(self):
        source = 8 * MHZ if self["RCC.PLLCFGR:PLLSRC"] else 16 * MHZ
        assert 1 * MHZ <= source / self["RCC.PLLCFGR:PLLM"] <= 2 * MHZ
        return source / self["RCC.PLLCFGR:PLLM"] * self["RCC.PLLCFGR:PLLN"]

    def core_hz(self):
        return (
            self.vco_hz() / (2 * self["RCC.PLLCFGR:PLLP"] + 2)
            if self["RCC.CFGR:SWS"] == 2
            else 16 * MHZ
        )

    def bus_hz(self, number):
        return self.core_hz() / 2 ** max(0, self[f"RCC.CFGR:PPRE{number}"] - 3)

    def react(self, address, value):
        clocked = {"PWR": "APB1ENR:PWREN", "USART2": "APB1ENR:USART2EN", "GPIOA": "AHB1ENR:GPIOAEN"}
        for peripheral, enable in clocked.items():
            mine = [a for name, a in self.svd.address.items() if name.startswith(f"{peripheral}.")]
            if address in mine and not self[f"RCC.{enable}"]:
                self.problems.append(f"{peripheral} has no clock")
        external = self["RCC.CR:HSEON"] and self["RCC.CR:HSEBYP"] and self.broken != "hse"
        source = external or not self["RCC.PLLCFGR:PLLSRC"]
        locked = self["RCC.CR:PLLON"] and source and self.broken != "pll"
        self["RCC.CR:HSERDY"], self["RCC.CR:PLLRDY"], self["PWR.CSR:VOSRDY"] = (
            external,
            locked,
            locked,
        )
        self["PWR.CSR:ODRDY"] = self["PWR.CR:ODEN"] and locked and self.broken != "overdrive"
        self["PWR.CSR:ODSWRDY"] = self["PWR.CR:ODSWEN"] and self["PWR.CSR:ODRDY"]
        self["RCC.CFGR:SWS"] = 2 * (self["RCC.CFGR:SW"] == 2 and locked)

        limits, core = self.limits, self.core_hz() / MHZ
        rules = {
            "wait states": core <= limits["waits"][self["FLASH.ACR:LATENCY"]],
            "buses": all(self.bus_hz(n) <= limits["apb"][n - 1] * MHZ for n in (1, 2)),
            "overdrive": core <= 168 or self["PWR.CSR:ODSWRDY"],
            "voltage": not locked or self["PWR.CR:VOS"] == limits["vos"],
            "VCO": not locked or limits["vco"][0] <= self.vco_hz() / MHZ <= limits["vco"][1],
            "PLLQ": not locked or self.vco_hz() / self["RCC.PLLCFGR:PLLQ"] <= 48 * MHZ,
        }
        self.problems += [name for name, kept in rules.items() if not kept]

    def load(self, address):
        value = self[address]
        if (
            address == self.svd.address["USART2.DR"]
            and self.reads[-2] == self.svd.address["USART2.SR"]
        ):
            self["USART2.SR:RXNE"] = self["USART2.SR:ORE"] = 0
        return value


CASES = [
    *((board, None) for board in LIMITS),
    ("nucleo-f446re", "hse"),
    ("nucleo-f446re", "overdrive"),
    *((board, "pll") for board in LIMITS),
]


@pytest.mark.parametrize(("board", "broken"), CASES)
def test_start_up(board, broken):
    chip = Stm32(board, broken)
    info = chip.boot(board)
    assert chip.problems == []
    expected = 16 if broken in ("pll", "overdrive") else LIMITS[board]["core"]
    assert info.clock_hz == info.counter_hz == chip.core_hz() == expected * MHZ
    assert chip["RCC.PLLCFGR:PLLSRC"] == (broken != "hse")
    assert chip["RCC.PLLCFGR"] >> 28 == 2  # reserved, or the F446's PLLR
    assert all(chip[f"FLASH.ACR:{field}"] for field in ("PRFTEN", "ICEN", "DCEN"))
    assert (chip[CPACR] >> 20 & 15, chip[SYST_CSR], chip[SYST_RVR]) == (
        15,
        7,
        info.clock_hz // 100 - 1,
    )

    assert chip.bus_hz(1) / chip["USART2.BRR"] == pytest.approx(115200, rel=0.005)
    assert all(chip[f"USART2.CR1:{field}"] for field in ("UE", "TE", "RE", "RXNEIE"))
    assert [(chip[f"GPIOA.MODER:MODER{n}"], chip[f"GPIOA.AFRL:AFRL{n}"]) for n in (2, 3)] == [
        (2, 7)
    ] * 2
    assert chip["GPIOA.MODER:MODER13"] == chip["GPIOA.MODER:MODER14"] == 2  # still the debug port
    assert chip.interrupts_enabled() == {chip.svd.interrupts["USART2"]}
    assert {a for a, _ in chip.writes if a < 0xE0000000} <= set(chip.svd.address.values())


def test_another_baud_rate():
    chip = Stm32("nucleo-f446re")
    chip.boot("nucleo-f446re", 921600)
    assert chip.bus_hz(1) / chip["USART2.BRR"] == pytest.approx(921600, rel=0.005)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("PORRSTF", "power"), ("SFTRSTF", "software"), ("WDGRSTF", "watchdog"), ("PADRSTF", "pin")],
)
def test_the_reset_cause_is_reported_and_cleared(flag, cause):
    chip = Stm32("nucleo-f411re")
    chip["RCC.CSR"] = 0
    chip["RCC.CSR:PADRSTF"] = chip[f"RCC.CSR:{flag}"] = 1
    assert chip.boot("nucleo-f411re").reset_cause == cause
    assert chip["RCC.CSR:RMVF"]


def test_an_overrun_is_cleared():
    chip = Stm32("nucleo-f411re")
    chip.boot("nucleo-f411re")
    chip["USART2.SR:ORE"], chip["USART2.DR"] = 1, 0x41
    chip.call("board_interrupt")
    assert (chip["USART2.SR:ORE"], chip.received()) == (0, b"A")


def test_the_counter_passes_32_bits_and_sees_a_tick_that_is_pending():
    chip = Stm32("nucleo-f446re")
    period = chip.boot("nucleo-f446re").clock_hz // 100
    for _ in range(2400):  # 24 seconds
        chip.call("systick_interrupt")
    chip.words[SYST_CVR] = period - 5
    assert chip.call("board_counter") == 2400 * period + 5 > 2**32
    chip.words[ICSR] = 1 << 26
    assert chip.call("board_counter") == 2401 * period + 5
