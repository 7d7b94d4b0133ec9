"""The chip that kernels are prepared for, and the price on it of what they count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from arenite.chips.cores import CORES
from arenite.chips.costs import NODE_CYCLES, costs_for
from arenite.chips.costs.columns import Cost
from arenite.errors import InputError


@dataclass(frozen=True)
class ChipTiming:
    """A chip's clock, memories and caches, as in the `[timing]` table of a chip or a board."""

    clock_hz: int
    wait_states: int = 0
    read_bytes: int = 4  # that one read of the flash gives
    line_bytes: int = 16  # of each cache
    code_cache_bytes: int = 0
    data_cache_bytes: int = 0
    prefetch: bool = False  # of code
    remark: str = ""  # which is shown with each estimate
    single_bank_read_bytes: int | None = None  # if its two banks can be set up as one
    shared_cache_bytes: int = 0  # for both code and data, in place of those two
    cache_ways: int = 0  # of each cache, or 0 if a line can go anywhere in it
    ram_wait_states: int = 0  # for a line of RAM that the data cache lacks

    def __post_init__(self) -> None:
        wider = [n for n in (4, 8, 16, 32) if self.read_bytes <= n <= self.line_bytes]
        most_sets = 1024 if self.cache_ways == 0 else 65536
        set_bytes = max(1, self.line_bytes * max(1, self.cache_ways))
        sizes = range(0, most_sets * set_bytes + 1, set_bytes)
        whole = f"up to {most_sets:,} whole {'sets of cache_ways ' if self.cache_ways else ''}lines"
        for name, allowed, words in (
            ("clock_hz", range(1, 2**32), "a rate such as 64_000_000"),
            ("wait_states", range(1000), "a number from 0 to 999"),
            ("ram_wait_states", range(1000), "a number from 0 to 999"),
            ("read_bytes", (4, 8, 16, 32), "4, 8, 16 or 32"),
            ("line_bytes", [self.read_bytes << n for n in range(4)], "1, 2, 4 or 8 reads"),
            ("cache_ways", range(65), "a number from 0 to 64"),
            ("code_cache_bytes", sizes, whole),
            ("data_cache_bytes", sizes, whole),
            ("shared_cache_bytes", sizes, whole),
        ):
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} is {getattr(self, name)}; it needs {words}.")
        if self.shared_cache_bytes and (self.code_cache_bytes or self.data_cache_bytes):
            raise InputError(
                "shared_cache_bytes stands in place of code_cache_bytes and data_cache_bytes. "
                "Keep either that or those."
            )
        if self.single_bank_read_bytes not in (None, *wider):
            raise InputError(
                f"single_bank_read_bytes is {self.single_bank_read_bytes}; it needs 4, 8, 16 or "
                "32, and from read_bytes to line_bytes."
            )

    def as_single_bank(self) -> "ChipTiming":
        wide = self.single_bank_read_bytes or self.read_bytes
        return replace(self, read_bytes=wide, single_bank_read_bytes=None)


@dataclass(frozen=True)
class Chip:
    core: str
    timing: ChipTiming

    @property
    def features(self) -> tuple[str, ...]:
        """Its instruction sets, as in the ARN_CORE_* bits."""
        return CORES[self.core].features

    @property
    def cached_bytes(self) -> int:
        """The longest block of flash that it can read again without waiting, wherever that lies.

        Half of a cache that also holds code, or lines of RAM, is left to those.
        """
        timing = self.timing
        size = timing.shared_cache_bytes or timing.data_cache_bytes
        if timing.shared_cache_bytes or timing.ram_wait_states:
            size //= 2
        return max(0, size - timing.line_bytes)

    @cached_property
    def costs(self) -> dict[str, Cost]:
        """A user's kernel counts its loops in plain cycles."""
        own = {"flash_read": (self.timing.wait_states, 0), "cycle": (1, 0)}
        return costs_for(CORES[self.core]) | own

    def price(self, loops: Sequence[tuple[str, int, int]], flash_bytes: int) -> int:
        """The cycles of an invoke with these arn_counts, or 0 for a kernel that reports none."""
        cycles = NODE_CYCLES + flash_bytes / self.timing.read_bytes * self.timing.wait_states
        for name, runs, turns in loops:
            run_cycles, turn_cycles = self.costs[name]
            cycles += runs * (run_cycles + turns * turn_cycles)
        return round(cycles) if loops else 0


# That of an STM32L4R5 with one bank, which is typical of a microcontroller's.
_TYPICAL = ChipTiming(
    clock_hz=120_000_000,
    wait_states=5,
    read_bytes=16,
    line_bytes=32,
    code_cache_bytes=1024,
    data_cache_bytes=256,
    prefetch=True,
)


@cache
def default_chip(core: str) -> Chip:
    """One with Helium reads its weights from tightly coupled memory, or through a large cache."""
    has_helium = "HELIUM" in CORES[core].features
    return Chip(core, replace(_TYPICAL, wait_states=0) if has_helium else _TYPICAL)
