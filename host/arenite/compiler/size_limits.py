"""Finds the fastest program within --max-arena and --max-flash, by its real sizes."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol, TypeVar

from arenite.compiler.options import Options
from arenite.compiler.planner import frontiers
from arenite.compiler.trade_offs import Plan, TradeOffs
from arenite.errors import InputError


class OverBudgetError(InputError):
    def __init__(self, flag: str, limit: int | None, least: int, beside: str = "") -> None:
        super().__init__(
            f"no plan fits {flag} {limit}. The least that would do{beside} is {least} bytes."
        )
        self.least = least


class _Sized(Protocol):
    @property
    def arena_bytes(self) -> int: ...

    @property
    def flash_bytes(self) -> int: ...


Program = TypeVar("Program", bound=_Sized)


def _may_fit(plan: Plan, arena: float) -> bool:
    """A plan's own figure is an estimate, which may be a little high."""
    return plan.bytes <= 1.05 * arena + 256


def fits(program: _Sized, options: Options) -> bool:
    return (options.max_arena is None or program.arena_bytes <= options.max_arena) and (
        options.max_flash is None or program.flash_bytes <= options.max_flash
    )


def fastest_that_fits(
    menus: Sequence[Callable[[], list[TradeOffs]]],
    build: Callable[[Plan], Program],
    options: Options,
) -> Program:
    """Each menu has plainer kernels than the last, which is worth trying only to save flash."""
    built = cache(build)
    arena = float("inf") if options.max_arena is None else options.max_arena
    tried: list[Plan] = []
    too_much_flash = []
    for menu in menus:
        fitting = []
        for first, rest in frontiers(menu()):
            for plan in (plan for plans in ([first], rest) for plan in plans):
                tried.append(plan)
                if _may_fit(plan, arena) and built(plan).arena_bytes <= arena:
                    fitting.append(plan)  # and the later ones take more flash
                    break
        for plan in sorted(fitting, key=lambda plan: plan.cycles):
            if fits(built(plan), options):
                return built(plan)
            too_much_flash.append(built(plan).flash_bytes)
        if not too_much_flash:
            break
    if too_much_flash:
        beside = " beside that --max-arena" * (options.max_arena is not None)
        raise OverBudgetError("--max-flash", options.max_flash, min(too_much_flash), beside)
    least = float("inf")
    for plan in sorted(tried, key=lambda plan: plan.bytes):
        if _may_fit(plan, least) and _may_fit(plan, size := built(plan).arena_bytes):
            least = min(least, size)
    raise OverBudgetError("--max-arena", options.max_arena, int(least))
