"""A microcontroller tensor runtime whose kernels are tested on the host and on boards."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arenite.errors import (
    BoardError,
    DoesNotFitError,
    Error,
    FaultError,
    InputError,
    KernelError,
    LinkError,
    PrepareError,
    ToolchainError,
)

if TYPE_CHECKING:
    from arenite import quantization
    from arenite.targets.base import Target
    from arenite.targets.connect import connect
    from arenite.testing.compare import assert_close
    from arenite.testing.runner import KernelRunner
    from arenite.testing.tensor import Tensor

__all__ = [
    "BoardError",
    "DoesNotFitError",
    "Error",
    "FaultError",
    "InputError",
    "KernelError",
    "KernelRunner",
    "LinkError",
    "PrepareError",
    "Target",
    "Tensor",
    "ToolchainError",
    "assert_close",
    "connect",
    "quantization",
]

# Imported on first use, so that `arenite --help` does not wait for numpy.
_HOMES = {
    "KernelRunner": "testing.runner",
    "Target": "targets.base",
    "Tensor": "testing.tensor",
    "assert_close": "testing.compare",
    "connect": "targets.connect",
}


def __getattr__(name: str) -> Any:
    if name == "quantization":
        return import_module("arenite.quantization")
    if name in _HOMES:
        return getattr(import_module(f"arenite.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'arenite' has no attribute {name!r}")
