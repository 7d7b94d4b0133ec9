"""A board on a pseudo-terminal, behind a wire that fails on demand."""

import contextlib
import os
import random
import select
import socket
import subprocess
import threading
import tty

from arenite.targets.serial.emulator import STDIO, emulator_command


def clean(data):
    return data


def noisy(seed, rate):
    """Drops, changes or doubles one byte in `rate`."""
    chance = random.Random(seed)

    def damage(data):
        out = bytearray()
        for byte in data:
            faults = [[], [byte ^ chance.randrange(1, 256)], [byte, byte]]
            out += bytes(chance.choice(faults) if chance.randrange(rate) == 0 else [byte])
        return bytes(out)

    return damage


class Wire:
    """`command` speaks on stdin and stdout. With None, nothing is at the far end."""

    def __init__(self, command, to_board=clean, to_host=clean, env=None):
        self.to_board, self.to_host = to_board, to_host
        self.sent = b""  # by the host
        self._near, self._port = os.openpty()
        tty.setraw(self._port)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._port)
        self.process, self._far = None, None
        self._lock, self._closing = threading.RLock(), threading.Event()
        if command:
            self.boot(command, env)
        self._thread = threading.Thread(target=self._relay)
        self._thread.start()

    def boot(self, command, env=None):
        """Replaces whatever is at the far end."""
        with self._lock:
            self._halt()
            self._far, theirs = socket.socketpair()
            self._far.settimeout(5)
            with theirs:
                self.process = subprocess.Popen(
                    command, stdin=theirs, stdout=theirs, env={**os.environ, **(env or {})}
                )

    def inject(self, data):
        with contextlib.suppress(BlockingIOError):  # nobody is reading
            os.write(self._near, data)

    def _halt(self):
        if self.process:
            self.process.kill()
            self.process.wait(10)
            self._far.close()
            self.process, self._far = None, None

    def _relay(self):
        while not self._closing.wait(0.0001):
            with self._lock, contextlib.suppress(OSError, ValueError):  # an end may be closed
                ends = [] if self._closing.is_set() else [self._near, self._far]
                for end in select.select(filter(None, ends), [], [], 0.02)[0][:1]:
                    self._carry(end)

    def _carry(self, end):
        if end == self._near:
            data = os.read(self._near, 4096)
            self.sent += data
            data = self.to_board(data)
            if self._far:
                self._far.sendall(data)
        elif data := end.recv(4096):
            self.inject(self.to_host(data))

    def unplug(self):
        if not self._closing.is_set():
            with self._lock:
                self._closing.set()
                self._halt()
                os.close(self._near)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()
        self._thread.join(10)
        os.close(self._port)  # only now, or another test's terminal could take its name


def qemu(board, image):
    return emulator_command(board, STDIO, image)


@contextlib.contextmanager
def on_loopback(board, image, *, halted_for_gdb=False):
    """Yields QEMU's process, the URL of its UART, and the address of its GDB server."""
    with (
        socket.create_server(("127.0.0.1", 0)) as uart,
        socket.create_server(("127.0.0.1", 0)) as gdb,
    ):
        listen = "socket,fd={},server=on,wait=off,nodelay=on".format
        command = emulator_command(board, listen(uart.fileno()), image)
        if halted_for_gdb:
            command += ["-S", "-chardev", f"{listen(gdb.fileno())},id=gdb", "-gdb", "chardev:gdb"]
        process = subprocess.Popen(command, pass_fds=[uart.fileno(), gdb.fileno()])
        addresses = [f"127.0.0.1:{server.getsockname()[1]}" for server in (uart, gdb)]
    try:
        yield process, f"socket://{addresses[0]}", addresses[1]
    finally:
        process.kill()
        process.wait(10)
