"""All that a program depends on, besides its graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from arenite import limits
from arenite.cores import DEFAULT_CORE
from arenite.errors import InputError

if TYPE_CHECKING:
    from arenite.compiler.kernels import Kernel

DYNAMIC_BYTES = 16 * 1024
MAX_ITERATIONS = 1_000_000
PASSES = ("uint8", "pads", "channels", "views")  # in order; each is a module of passes/


@dataclass(frozen=True)
class Options:
    core: str = DEFAULT_CORE
    kernels: str = "tuned"  # the best variant that takes each node, or the name of one variant
    keep_inputs: bool = False
    keep_all: bool = False  # every tensor can be read after an invoke
    guard_bytes: int = 0  # if not 0, no buffer is reused and this much lies between any two
    on_target: bool = False  # reference kernels, which the target must prepare, and may refuse
    skip_pass: tuple[str, ...] = ()
    own: "tuple[Kernel, ...]" = ()  # the user's kernels
    entries: tuple[int, ...] = (0,)  # the subgraphs that can be invoked
    dynamic_bytes: int = DYNAMIC_BYTES
    max_iterations: int = MAX_ITERATIONS

    def __post_init__(self) -> None:
        for name, most in (
            ("dynamic_bytes", limits.MEMORY_BYTES // 2),
            ("max_iterations", 2**31 - 1),
        ):
            if not 0 <= getattr(self, name) <= most:
                raise InputError(
                    f"{name.replace('_', '-')} is {getattr(self, name)}; it needs 0 to {most:,}."
                )
