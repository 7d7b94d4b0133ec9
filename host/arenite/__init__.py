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
    from arenite.builders.single_op import SingleOpModel
    from arenite.builders.subgraphs import SubgraphBuilder
    from arenite.interpreter import Interpreter, InterpreterWithCustomOps
    from arenite.targets.base import Target
    from arenite.targets.connect import connect
    from arenite.tensor import Tensor
    from arenite.testing.compare import assert_close
    from arenite.testing.kernel_runner import KernelRunner
    from arenite.testing.recording import record_goldens

__all__ = [
    "BoardError",
    "DoesNotFitError",
    "Error",
    "FaultError",
    "InputError",
    "Interpreter",
    "InterpreterWithCustomOps",
    "KernelError",
    "KernelRunner",
    "LinkError",
    "PrepareError",
    "SingleOpModel",
    "SubgraphBuilder",
    "Target",
    "Tensor",
    "ToolchainError",
    "assert_close",
    "connect",
    "quantization",
    "record_goldens",
]

# Imported on first use, so that `arenite --help` does not wait for numpy.
_HOMES = {
    "Interpreter": "interpreter",
    "InterpreterWithCustomOps": "interpreter",
    "SingleOpModel": "builders.single_op",
    "SubgraphBuilder": "builders.subgraphs",
    "record_goldens": "testing.recording",
    "KernelRunner": "testing.kernel_runner",
    "Target": "targets.base",
    "Tensor": "tensor",
    "assert_close": "testing.compare",
    "connect": "targets.connect",
}


def __getattr__(name: str) -> Any:
    if name == "quantization":
        return import_module("arenite.quantization")
    if name in _HOMES:
        return getattr(import_module(f"arenite.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'arenite' has no attribute {name!r}")
