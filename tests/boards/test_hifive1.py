"""The HiFive1's start-up, against a model of the FE310-G002's registers and limits."""

import pytest
from support.silicon import Chip

MTIME = 0x0200BFF8
HFROSC, HFXOSC, PLLCFG, PLLOUTDIV = 0x10008000, 0x10008004, 0x10008008, 0x1000800C
IOF_EN, IOF_SEL, UART, SCKDIV, PMUCAUSE = 0x10012038, 0x1001203C, 0x10013000, 0x10014000, 0x10000144
PLIC_ENABLE = 0x0C002000
READY, SELECT, CRYSTAL, BYPASS = 1 << 31, 1 << 16, 1 << 17, 1 << 18


class Fe310(Chip):
    """It starts as a boot loader might leave it: on the PLL, with other interrupts enabled."""

    def __init__(self, locks):
        super().__init__()
        self.locks, self.problems, self.configured_at = locks, [], 0
        self.words |= {
            PLLCFG: SELECT | CRYSTAL | BYPASS,
            IOF_SEL: 2**32 - 1,
            PLIC_ENABLE + 4: 5,
            PMUCAUSE: 0x100,
        }
        self.before = self[PLLCFG]

    def core_hz(self):
        config = self[PLLCFG]
        assert config & SELECT
        assert config & CRYSTAL
        assert self[PLLOUTDIV] == 1 << 8
        if config & BYPASS:
            return 16e6
        reference = 16e6 / ((config & 7) + 1)
        vco = reference * 2 * ((config >> 4 & 63) + 1)
        assert 6e6 <= reference <= 12e6
        assert 384e6 <= vco <= 768e6
        return vco / 2 ** (config >> 10 & 3)

    def react(self, address, value):
        if address == PLLCFG:
            if (value ^ self.before) & 0xFFF:
                self.configured_at = self[MTIME]
                if self.before & SELECT:
                    self.problems.append("the PLL was changed while in use")
            if value & SELECT and not value & BYPASS:
                settled = (self[MTIME] - self.configured_at) / 32768 > 100e-6
                if not (settled and self.locks):
                    self.problems.append("the PLL was used before it locked")
            self.before = value

    def load(self, address):
        if address == MTIME:
            self.words[MTIME] = len(self.reads) // 8
        ready = address in (HFROSC, HFXOSC) and self[address] >> 30 & 1
        return self[address] & ~READY | READY * bool(ready or (address == PLLCFG and self.locks))


@pytest.mark.parametrize(("locks", "hz"), [(True, 256e6), (False, 16e6)])
def test_start_up(locks, hz):
    chip = Fe310(locks)
    info = chip.boot("hifive1-revb")
    assert chip.problems == []
    assert (info.clock_hz, chip.core_hz(), info.reset_cause) == (hz, hz, "pin")
    assert hz / (2 * (chip[SCKDIV] + 1)) <= 50e6
    assert hz / (chip[UART + 0x18] + 1) == pytest.approx(115200, rel=0.005)
    assert [chip[UART + offset] for offset in (0x08, 0x0C, 0x10)] == [1, 1, 2]
    assert (chip[IOF_EN] >> 16 & 3, chip[IOF_SEL] >> 16 & 3) == (3, 0)
    assert (chip[PLIC_ENABLE], chip[PLIC_ENABLE + 4], chip[0x0C00000C]) == (1 << 3, 0, 1)


def test_a_chip_whose_vendor_id_is_zero_is_not_taken_for_qemu():
    """unicorn's is zero too. test_emulated.py shows that QEMU is still recognised."""
    info = Fe310(locks=True).boot("hifive1-revb")
    assert (info.emulated, info.counter_hz) == (False, 256e6)
