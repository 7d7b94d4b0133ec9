"""Follows one inference of a model under QEMU, which unlike unicorn runs Helium."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from arenite import assert_close
from arenite.arrays import to_bytes
from arenite.chips.boards import find_board
from arenite.compiler.program import Program
from arenite.deploy.toolchains.cross import Toolchain
from arenite.deploy.toolchains.programs import find_tool, run_tool
from arenite.measure.machine import MODEL_ROOM, STACK_BYTES, Executable
from arenite.testing.golden import Golden
from arenite.testing.inputs import first_inputs
from benchmarks import HERE

BOARDS = {"cortex-m7": "mps2-an500", "cortex-m55": "mps3-an547"}
_SECONDS = 600
# QEMU lists a block's instructions as it translates it, by their places in a page. It then gives
# the block's name and address each time that it runs.
_LOG_LINE = re.compile(rb" ---- (?P<instruction>\w+)|Trace \d+: (?P<block>\w+) \[\w+/(?P<at>\w+)")

Block = tuple[int, ...]  # the addresses of instructions that run one after another


def blocks_of_invoke(golden: Golden, program: Program, elf: Path) -> Iterator[Block]:
    """In the order in which they run, for the first golden case, whose outputs must be right, or
    else for random inputs. `elf` is from `link_model`, and its folder takes the working files."""
    linked = Executable.read(elf)
    log = _run(golden, program, elf, len(linked.image))
    entry, lowest = linked.functions["arn_invoke"] & ~1, min(linked.functions.values()) & ~1
    blocks = _logged_blocks(log)
    yield next(block for block in blocks if block[0] == entry)
    for block in blocks:
        if block[0] < lowest:  # back in the caller
            return
        yield block


def _logged_blocks(log: Path) -> Iterator[Block]:
    known: dict[bytes, Block] = {}
    translated: list[int] = []
    with log.open("rb") as lines:
        for found in filter(None, map(_LOG_LINE.match, lines)):
            if found["instruction"]:
                translated.append(int(found["instruction"], 16))
                continue
            if translated:
                page = int(found["at"], 16) - translated[0]
                known[found["block"]], translated = tuple(page + at for at in translated), []
            yield known[found["block"]]


def _run(golden: Golden, program: Program, elf: Path, flash_bytes: int) -> Path:
    """Returns QEMU's log."""
    core, folder = program.options.core, elf.parent
    board, toolchain = find_board(BOARDS[core]).manifest, Toolchain(core)
    ram_bytes = MODEL_ROOM + program.arena_bytes + STACK_BYTES
    if flash_bytes > board.flash.bytes or ram_bytes > board.ram.bytes:
        raise SystemExit(f"The model does not fit {BOARDS[core]}, on which it would be traced.")
    inputs = [to_bytes(values) for values in first_inputs(golden)]
    outputs = golden.cases[0].outputs if golden.cases else ()
    defines = {
        "MODEL": board.ram.origin,
        "ARENA": board.ram.origin + MODEL_ROOM,
        "ARENA_BYTES": program.arena_bytes,
        "STACK_TOP": board.ram.origin + board.ram.bytes,
        "INPUT_BYTES": ",".join(str(len(data)) for data in inputs),
        "OUTPUT_BYTES": ",".join(str(values.nbytes) for values in outputs),
    }
    (folder / "inputs").write_bytes(b"".join(inputs))
    (folder / "caller.ld").write_text(
        "ENTRY(reset) SECTIONS { .text 0 : { KEEP(*(.vectors)) *(.text* .rodata*) } }"
    )
    run_tool(
        toolchain.gcc,
        *toolchain.flags,
        *(f"-D{name}={value}" for name, value in defines.items()),
        HERE / "one_invoke.c",
        f"-Wl,--just-symbols={elf}",
        f"-T{folder / 'caller.ld'}",
        f"-o{folder / 'caller.elf'}",
    )
    qemu, *machine = board.emulator
    command = [
        *(find_tool(qemu), *machine, "-display", "none", "-semihosting", "-kernel", "caller.elf"),
        *("-device", f"loader,file={elf.name}", "-d", "op,exec,nochain", "-D", "log"),
    ]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=_SECONDS)
    if ended.returncode:
        raise SystemExit(f"The model ended with status {ended.returncode}. {ended.stderr}")
    with (folder / "outputs").open("rb") as file:
        for expected in outputs:
            found = np.frombuffer(file.read(expected.nbytes), expected.dtype)
            assert_close(found, expected.ravel(), golden.atol)
    return folder / "log"
