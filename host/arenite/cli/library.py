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
    files = {
        place / file.relative_to(source): file.read_bytes()
        for source, place in folders.items()
        for file in source.rglob("*")
        if file.suffix in (".c", ".h", ".S", ".ino")
    }
    manifest = json.dumps({"name": "arenite", "version": version("arenite")})
    files[Path("library.json")] = manifest.encode()
    files[Path("library.properties")] = _PROPERTIES.format(version=version("arenite")).encode()
    paths.write_together(args.output, files)
    print(f"Wrote {args.output}. Start from its examples/arenite_server/arenite_server.ino.")
    return 0
