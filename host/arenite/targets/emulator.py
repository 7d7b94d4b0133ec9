"""Boots a firmware's HEX file under QEMU, with the board's UART on a pseudo-terminal."""

import os
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

import serial

from arenite.errors import InputError
from arenite.targets.boards import DEFAULT_BAUD, Board
from arenite.targets.ports import open_port
from arenite.targets.tools import find_tool


def emulator_command(board: Board, chardev: str, image: Path | None) -> list[str]:
    """With `-icount shift=0`, each instruction takes one nanosecond of the board's time."""
    if not board.manifest.emulator:
        raise InputError(
            f"{board.name} has no emulator. Attach the board, and leave out --emulate."
        )
    program, *machine = board.manifest.emulator
    loader = ["-device", f"loader,file={str(image).replace(',', ',,')}"] if image else []
    return [
        *(find_tool(program), *machine, *loader),
        *("-icount", "shift=0", "-display", "none", "-monitor", "none"),
        *("-chardev", f"{chardev},id=uart", "-serial", "chardev:uart"),
    ]


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait(10)


class Emulator:
    """Any program that serves on stdin and stdout, running until `close` or until Python exits."""

    def __init__(self, command: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        theirs, ours = os.openpty()
        try:
            # First, since opening the port is what makes the terminal pass bytes unchanged.
            self.port: serial.Serial = open_port(os.ttyname(ours), DEFAULT_BAUD)
            self.process = subprocess.Popen(
                command,
                stdin=theirs,
                stdout=theirs,
                stderr=self._errors,
                pass_fds=pass_fds,
                start_new_session=bool(pass_fds),
            )
        finally:
            os.close(theirs)
            os.close(ours)
        self._stop = weakref.finalize(self, _stop, self.process)

    def ending(self) -> str | None:
        """How the emulator ended, if it has."""
        try:
            code = self.process.wait(0.5)
        except subprocess.TimeoutExpired:
            return None
        self._errors.seek(0)
        self.said = self._errors.read(20_000).decode(errors="replace").strip().splitlines()
        return f"the emulator ended with exit code {code}. {' '.join(self.said[:2])[:300]}".strip()

    def close(self) -> None:
        self._stop()
        self.port.close()
        self._errors.close()
