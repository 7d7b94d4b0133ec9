"""What the command's exit codes mean."""

from arenite.errors import BoardError, InputError

PASSED, FAILED, REFUSED, BOARD_FAILED, INTERRUPTED = 0, 1, 2, 3, 130


def for_error(error: Exception) -> int:
    if isinstance(error, BoardError):
        return BOARD_FAILED
    return REFUSED if isinstance(error, InputError | OSError) else FAILED
