"""Exceptions. The class says who failed: the input, a kernel, or the board and its tools."""

import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import PurePath


class Error(Exception):
    """The base of every exception that arenite raises."""


class InputError(Error):
    """A model, a golden or an option cannot be used."""

    @staticmethod
    def of(error: OSError) -> "InputError":
        file = f"{error.filename}: " if error.filename else ""
        return InputError(f"{file}{error.strerror}." if error.strerror else str(error))


class PrepareError(InputError):
    """A kernel's prepare refused a node.

    `status` is the refusal's name, such as "negative_padding". `node` is the node's index and
    `tensor` the name of the tensor at fault, if there is one. Where a model has several such
    nodes, the message covers them all and the fields describe the first.
    """

    def __init__(
        self,
        message: str,
        status: str = "",
        node: int = 0,
        tensor: str | None = None,
        found: int | float | str | None = None,
        needed: int | float | str | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.node = node
        self.tensor = tensor
        self.found = found
        self.needed = needed


class DoesNotFitError(InputError):
    """A program and its arena need more bytes than the target has."""

    def __init__(self, message: str, needed: int = 0, available: int = 0) -> None:
        super().__init__(message)
        self.needed = needed
        self.available = available


class KernelError(Error):
    """A kernel failed, or broke its contract, while it ran."""


class FaultError(KernelError):
    """The board's core faulted at `address`, or was there when it `timed_out`.

    The board has restarted, and can be used again.
    """

    def __init__(
        self, message: str, address: int = 0, function: str | None = None, timed_out: bool = False
    ) -> None:
        super().__init__(message)
        self.timed_out = timed_out
        self.address = address
        self.function = function


class InternalError(Error):
    """arenite has caught a mistake of its own."""

    def __init__(self, detail: str) -> None:
        super().__init__(
            f"this is a bug in arenite, and not in your files: {detail}. "
            "Please report it, with the model."
        )

    @staticmethod
    def of(error: Exception) -> "InternalError":
        """For an exception that nothing expected. It says where that was raised."""
        if isinstance(error, InternalError):
            return error
        frame = traceback.extract_tb(error.__traceback__)[-1]
        what = traceback.format_exception_only(error)[-1].strip()
        return InternalError(f"{what}, at {PurePath(frame.filename).name}:{frame.lineno}")


class BoardError(Error):
    """A board cannot be found, built for or talked to."""


class LinkError(BoardError):
    """The serial port failed, or the board stopped answering."""


class AbsentError(LinkError):
    """No such board is plugged in."""


class ToolchainError(BoardError):
    """A compiler or an emulator is missing, or failed."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """None stands for a value that is not given."""
    if value is not None and value not in choices:
        raise InputError(f"{name} is {value!r}; it needs one of {', '.join(choices)}.")


@contextmanager
def about(subject: object, separator: str = ": ") -> Iterator[None]:
    """Puts a file's name before the message of an InputError. For a message that reads on from
    the name, such as "has no labels.", the separator is a space."""
    try:
        yield
    except InputError as error:
        error.args = (f"{subject}{separator}{error}",)
        raise
