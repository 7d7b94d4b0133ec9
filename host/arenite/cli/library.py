"""`arenite library`"""

import json
from argparse import Namespace
from importlib.metadata import version
from pathlib import Path

from arenite import paths

_PROPERTIES = """\
name=arenite
version={version}
author=arenite
maintainer=arenite
sentence=The arenite kernels and their test server.
paragraph=Runs golden tests on any 32-bit board, over its serial port.
category=Data Processing
url=
architectures=*
includes=arenite.h,arenite/server.h
"""


def run(args: Namespace) -> int:
    """Arduino's layout. With a library.json, PlatformIO takes it under any framework."""
    firmware = paths.SOURCES / "firmware"
    folders = {
        paths.SOURCES / "micro": Path("src"),
        firmware / "arenite": Path("src/arenite"),
        firmware / "arduino": Path("examples"),
    }
    for source, place in folders.items():
        for file in source.rglob("*"):
            if file.suffix in (".c", ".h", ".S", ".ino"):
                paths.write_whole(args.output / place / file.relative_to(source), file.read_bytes())
    properties = _PROPERTIES.format(version=version("arenite"))
    paths.write_whole(args.output / "library.properties", properties.encode())
    manifest = json.dumps({"name": "arenite", "version": version("arenite")})
    paths.write_whole(args.output / "library.json", manifest.encode())
    print(f"Wrote {args.output}. Start from its examples/arenite_server/arenite_server.ino.")
    return 0
