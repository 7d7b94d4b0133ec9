"""`arenite compile`"""

import re
from argparse import Namespace

from arenite.analysis.layer_by_layer import reference_host
from arenite.cli.common import about, chosen_options
from arenite.compiler.program import Options, compile_graph
from arenite.errors import InputError, KernelError
from arenite.export.c_folder import write_folder
from arenite.export.c_model import KnownAnswer
from arenite.formats.golden import read_golden
from arenite.formats.kernel_dir import LANGUAGES
from arenite.formats.tflite_reader import read_model
from arenite.testing.guards import run_in_junk
from arenite.testing.inputs import first_inputs


def run(args: Namespace) -> int:
    options = chosen_options(args)
    with about(args.model):
        program = compile_graph(read_model(args.model), options)
        answer = _known_answer(args, options) if args.self_test else None
    name = re.sub(r"[^A-Za-z0-9]+", "_", args.model.stem) if args.name is None else args.name
    write_folder(program, args.core, name, args.output, answer)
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


def _known_answer(args: Namespace, options: Options) -> KnownAnswer:
    """From the reference kernels, so that the self-test also checks the tuned ones."""
    golden = read_golden(args.model)
    host = reference_host(golden.graph, options)
    inputs = first_inputs(golden)
    try:
        return KnownAnswer(inputs, tuple(run_in_junk(host, inputs, 0)[0]))
    except KernelError as error:
        raise InputError(
            f"its self-test fails on the host: {error} Put goldens beside it, for other inputs."
        ) from None
