"""Requests and replies over a serial port that may lose or damage bytes. See docs/formats.md."""

import secrets
import subprocess
import time
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import serial
from cobs import cobs

from arenite.errors import LinkError
from arenite.native import ffi, lib, pack, unpack
from arenite.targets.serial.ports import in_words

T = TypeVar("T")

PATIENCE = 5.0  # seconds for a request to get through, on top of the time that it may take to run
_QUIET = 0.25  # seconds of silence before a request is sent again
_SMALLEST_PIECE = 32  # with its frame, this fits a 64-byte USB packet
_DAMAGE_BEFORE_SHRINKING = 4
_BITS_PER_BYTE = 10  # on the wire, with its start and stop bits
_HEADER_BYTES, _CRC_BYTES = ffi.sizeof("arn_frame_header"), 4
_LONGEST_FRAME = 2 * lib.ARN_MAX_BODY
_LINE_ENDINGS = (
    " The board's console seems to change line endings (CR and LF). Make it pass bytes unchanged."
)


@dataclass(frozen=True)
class Frame:
    kind: int
    sequence: int
    body: bytes = b""

    def encode(self) -> bytes:
        plain = pack("arn_frame_header", kind=self.kind, sequence=self.sequence) + self.body
        crc = zlib.crc32(plain).to_bytes(_CRC_BYTES, "little")
        return b"\0" + bytes(cobs.encode(plain + crc)) + b"\0"

    @staticmethod
    def decode(encoded: bytes) -> "Frame | None":
        """From the bytes between two zeros. None if they are damaged."""
        try:
            whole = cobs.decode(encoded)
        except cobs.DecodeError:
            return None
        plain, crc = whole[:-_CRC_BYTES], int.from_bytes(whole[-_CRC_BYTES:], "little")
        if len(plain) < _HEADER_BYTES or zlib.crc32(plain) != crc:
            return None
        header = unpack("arn_frame_header", plain)
        return Frame(header.kind, header.sequence, plain[_HEADER_BYTES:])


class _PieceTooLong(Exception):
    pass


class Link:
    """One request at a time. The board runs each sequence number once, so resending is safe."""

    def __init__(
        self, port: serial.Serial, log: Callable[[str, bytes], None] | None = None
    ) -> None:
        self.port = port
        self.piece: int = lib.ARN_MAX_DATA  # the most data to move in one frame
        self.retries = self.damaged = 0  # the second leaves out those for mere silence
        self.debugger: subprocess.Popen[bytes] | None = None  # which may halt the board
        self._log = log or (lambda direction, data: None)
        self._sequence = secrets.randbits(16)  # unlike that of a reply left from another run
        self._partial = b""
        self._in_pieces = False

    def in_pieces(self, size: int, move: Callable[[int, int], T]) -> list[T]:
        """Calls move(offset, length) to cover `size` bytes. Repeated damage makes the pieces
        smaller, and the piece at hand is then moved again."""
        results, offset = [], 0
        while offset < size:
            length = min(self.piece, size - offset)
            self._in_pieces = length > _SMALLEST_PIECE
            try:
                results.append(move(offset, length))
                offset += length
            except _PieceTooLong:
                self.piece = max(_SMALLEST_PIECE, min(self.piece, length) // 2)
            finally:
                self._in_pieces = False
        return results

    def request(
        self, kind: int, body: bytes = b"", busy: float = 0, watched: bool = False
    ) -> Frame:
        """`busy` is how many seconds the board may work on it. A `watched` board shows that it is
        alive meanwhile, so its silence ends the wait early."""
        self._sequence = (self._sequence + 1) % 2**16
        try:
            return self._exchange(Frame(kind, self._sequence, body), busy, watched)
        except (serial.SerialException, OSError) as error:
            said = in_words(error)
            raise LinkError(f"{self.port.name} failed: {said}. Check the cable.") from None

    def _exchange(self, request: Frame, busy: float, watched: bool) -> Frame:
        encoded = request.encode()
        quiet = _QUIET + 2 * _LONGEST_FRAME * _BITS_PER_BYTE / self.port.baudrate
        start = alive = time.monotonic()
        resend_at, heard, damaged_before = start + quiet, b"", self.damaged
        lost: Counter[bytes] = Counter()  # the frames that arrived damaged, at either end
        self._send(encoded)
        while True:
            data = self.port.read(max(1, self.port.in_waiting))
            pieces = self._split(data)
            frames = [_decode(piece) for piece in pieces]
            for frame in filter(None, frames):
                if frame.sequence == request.sequence and _is_answer(frame):
                    return frame
            now, heard = time.monotonic(), (heard + data.strip(b"\0"))[-60:]
            if data and not data.strip(b"\0") and busy:
                alive, resend_at = now, now + quiet
            if self.debugger and self.debugger.poll() is None:
                start, alive, resend_at = now, now, now + quiet
            if now > start + PATIENCE + busy or (watched and now > alive + PATIENCE):
                failure = self._no_answer(now - start, heard, now - alive < PATIENCE)
                raise LinkError(failure + _LINE_ENDINGS if _blames_line_endings(lost) else failure)
            refused = any(frame.kind == lib.ARN_REPLY_RESEND for frame in filter(None, frames))
            lost.update(piece for piece, frame in zip(pieces, frames, strict=True) if not frame)
            if refused:
                lost[encoded] += 1
            damaged = refused or None in frames
            if damaged or now > resend_at:
                self.retries += 1
                if damaged:
                    self.damaged += 1
                if self._in_pieces and self.damaged - damaged_before >= _DAMAGE_BEFORE_SHRINKING:
                    raise _PieceTooLong
                resend_at = now + quiet
                if not watched and not damaged:
                    # It may be working, and reads nothing meanwhile: double the wait each time.
                    resend_at = max(resend_at, start + min(2 * (now - start), busy))
                with suppress(serial.SerialTimeoutException):  # a full USB device takes no bytes
                    self._send(encoded)

    def _send(self, data: bytes) -> None:
        self._log(">", data)
        self.port.write(data)

    def _split(self, data: bytes) -> list[bytes]:
        if data:
            self._log("<", data)
        *whole, rest = (self._partial + data).split(b"\0")
        self._partial = rest[-2 * _LONGEST_FRAME :]
        return [encoded for encoded in whole if encoded]

    def _no_answer(self, waited: float, heard: bytes, alive: bool) -> str:
        where = f"{self.port.name} at {self.port.baudrate} baud"
        if alive:
            return f"the board on {where} is still busy after {waited:.0f} s. Reset it."
        received = f"the last bytes received were {heard!r}" if heard else "nothing was received"
        return f"no answer on {where} in {waited:.0f} s; {received}."


def _decode(encoded: bytes) -> Frame | None:
    """A console may have put a CR before each LF. The CRC tells whether it did."""
    return Frame.decode(encoded) or Frame.decode(encoded.replace(b"\r\n", b"\n"))


def _blames_line_endings(lost: Counter[bytes]) -> bool:
    """Noise differs each time, while a console spoils the same frame in the same way."""
    return any(
        times >= _DAMAGE_BEFORE_SHRINKING and (b"\r" in frame or b"\n" in frame)
        for frame, times in lost.items()
    )


def _is_answer(frame: Frame) -> bool:
    """Not a request that a port has echoed, nor a call to resend."""
    return bool(frame.kind >= lib.ARN_REPLY_OK and frame.kind != lib.ARN_REPLY_RESEND)
