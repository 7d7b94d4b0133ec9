"""`arenite compile`"""

import re
from argparse import Namespace

from arenite.cli.common import compiled
from arenite.compiler.c_folder import write_folder
from arenite.formats.kernel_dir import LANGUAGES


def run(args: Namespace) -> int:
    program = compiled(args)
    name = re.sub(r"[^A-Za-z0-9]+", "_", args.model.stem) if args.name is None else args.name
    write_folder(program, name, args.output)
    print(
        f"{args.output / name}.c and .h for {args.core}: {program.layout.arena_bytes:,} bytes of "
        f"arena, {len(program.data):,} of program.\n"
        f"Compile every .c and .S file under {args.output}, with -I {args.output}."
    )
    for own in program.folders:
        flags = " ".join([*own.settings.flags, *own.settings.board_flags])
        if flags or any(LANGUAGES[file.suffix] == "c++" for file in own.sources):
            print(
                f"Compile kernels/{own.path.name} there, C++ files too, with: {flags or '-I alone'}"
            )
    return 0
