"""`arenite compile`"""

import re
from argparse import Namespace

from arenite.cli.common import about
from arenite.compiler.c_folder import write_folder
from arenite.compiler.program import Options, compile_graph
from arenite.formats.tflite_reader import read_model


def run(args: Namespace) -> int:
    with about(args.model):
        options = Options(args.core, args.kernels, args.keep_inputs)
        program = compile_graph(read_model(args.model), options)
    name = re.sub(r"[^A-Za-z0-9]+", "_", args.model.stem) if args.name is None else args.name
    write_folder(program, name, args.output)
    print(
        f"{args.output / name}.c and .h for {args.core}: {program.layout.arena_bytes:,} bytes of "
        f"arena, {len(program.data):,} of program.\n"
        f"Compile every .c and .S file under {args.output}, with -I {args.output}."
    )
    return 0
