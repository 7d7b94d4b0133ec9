"""The keywords that several functions share, and the checks of their values."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import wraps
from inspect import signature
from os import PathLike
from typing import Any, ParamSpec, TypedDict, TypeVar

from arenite.chips.cores import CORES, DEFAULT_CORE
from arenite.chips.datasheet import Datasheet
from arenite.compiler.options import SKIPPABLE, Options
from arenite.errors import InputError, require_choice
from arenite.frontends.open_shapes import InputShapes
from arenite.targets.setup import strings

StrPath = str | PathLike[str]
_P = ParamSpec("_P")
_R = TypeVar("_R")


class ModelFlags(TypedDict, total=False):
    """How to import an ONNX model."""

    channels_last: bool
    input_shape: InputShapes | None


class CompilerFlags(ModelFlags, total=False):
    """How to compile a model. None stands for a flag that is not given."""

    kernels: str
    skip_pass: str | Iterable[str]
    optimize: str | None
    max_arena: int | None
    max_flash: int | None
    fast_arena: int | None
    stream_input: bool
    hop: int | None
    hop_axis: int | None
    dynamic_bytes: int | None
    max_iterations: int | None
    kernel_dir: StrPath | Iterable[StrPath]


class TargetFlags(CompilerFlags, total=False):
    """Those, and where to run the model. By default that is the host."""

    board: StrPath | None
    emulate: bool
    port: str | None
    serial: str | None
    baud: int | None
    dtr: bool
    rts: bool
    timeout: float | None
    firmware: StrPath | None
    serial_log: StrPath | None
    flash: bool
    via: str | None
    gdb_server: str | None
    drive: StrPath | None


def compiler_options(
    flags: Mapping[str, Any],
    core: str | None = None,
    keep_inputs: bool = False,
    chip: Datasheet | None = None,
) -> Options:
    """Those of the model as it would be deployed, from the flags that are the compiler's."""
    keys = CompilerFlags.__annotations__.keys() - ModelFlags.__annotations__.keys()
    given = {key: flags[key] for key in keys if flags.get(key) is not None}
    given["skip_pass"] = strings(given.get("skip_pass", ()))
    require_choice("core", core, CORES)
    require_at_most_one(chip=chip, core=core)
    require_choice("kernels", given.get("kernels"), ("tuned", "reference"))
    for name in given["skip_pass"]:
        require_choice("skip_pass", name, SKIPPABLE)
    folders = strings(given.pop("kernel_dir", ()))
    options = Options(core=core or DEFAULT_CORE, keep_inputs=keep_inputs, **given)
    if chip:
        options = tuned_for(options, chip)
    if not folders:
        return options
    from arenite.deploy.toolchains import deployable  # slow to import

    return replace(options, own=deployable.load(folders))


def tuned_for(options: Options, chip: Datasheet, single_bank: bool = False) -> Options:
    timing = chip.timing.as_single_bank() if single_bank else chip.timing
    return replace(options, core=chip.core, timing=timing)


def require_within(name: str, value: float | None, least: int, most: int) -> None:
    if value is not None and not least <= value <= most:
        raise InputError(f"{name} is {value}; it needs {least} to {most:,}.")


def require_at_most_one(**flags: object) -> None:
    if len(given := [name for name, value in flags.items() if value]) > 1:
        raise InputError(f"{' and '.join(given)} cannot go together. Keep one.")


def taking(flags: type) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """For a public function whose `**flags` are these. It refuses any other keyword, and turns the
    system's complaint about a file into an InputError."""

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        known = {*signature(function).parameters, *flags.__annotations__} - {"flags"}

        @wraps(function)
        def checked(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            if unknown := kwargs.keys() - known:
                raise TypeError(f"{function.__name__}() got an unexpected keyword {min(unknown)!r}")
            try:
                return function(*args, **kwargs)
            except OSError as error:
                raise InputError.of(error) from error

        return checked

    return decorate
