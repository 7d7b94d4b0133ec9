"""Describes arenite._native, the C library as a Python module. Run by setup.py, from the root."""

import sys
from pathlib import Path

from cffi import FFI

DECLARATIONS = [
    *(f"micro/arenite/abi/{name}.h" for name in ("status", "model", "program", "kernel")),
    "firmware/arenite/server/protocol.h",
    "firmware/native/sanitize.h",
]
INCLUDES = ["arenite/program.h", "arenite/server.h", "native/sanitize.h"]
ROOTS = ["micro", "firmware"]

builder = FFI()
builder.cdef("".join(Path(name).read_text(encoding="utf-8") for name in DECLARATIONS))
builder.set_source(
    "arenite._native",
    "".join(f'#include "{name}"\n' for name in INCLUDES),
    sources=[
        *sorted(path.as_posix() for path in Path("micro").rglob("*.c")),
        "firmware/arenite/server/junk.c",
        "firmware/native/sanitize.c",
    ],
    include_dirs=ROOTS,
    extra_compile_args=["/std:c11"] if sys.platform == "win32" else [],
    depends=[path.as_posix() for root in ROOTS for path in Path(root).rglob("*.h")],
)
