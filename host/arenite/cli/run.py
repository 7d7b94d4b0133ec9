"""`arenite run`"""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

from arenite.api.arguments import compiler_options
from arenite.api.loading import loaded
from arenite.arrays import Array, convert
from arenite.cli.common import one_setup, print_notes
from arenite.errors import InputError, about
from arenite.formats.npy import archive_bytes, archive_purpose, read_array
from arenite.formats.tables import is_table
from arenite.ir.graph import ELEMENT_BYTES, Graph, Shape, TensorSpec
from arenite.measure.evaluate.data.grids import read_grid
from arenite.measure.evaluate.data.samples import Wanted
from arenite.measure.evaluate.feeding import QUANTIZED, RAW, Feeder, Scaling, feeders_for
from arenite.outputs import require_replaceable, write_file
from arenite.quantization import dequantize, quantize
from arenite.reports.text import printable
from arenite.targets.compiling import compile_for
from arenite.targets.connect import open_target
from arenite.testing.guards import run_until_output
from arenite.testing.inputs import blaming_resize

_NOTE = "Outputs that `arenite run` wrote."
_OUTPUTS = archive_purpose("a file of outputs from `arenite run`", _NOTE)


def run(args: Namespace) -> int:
    if args.output:
        require_replaceable(args.output, _OUTPUTS)
    setup = one_setup(args)
    graph = loaded(args.model, vars(args)).graph
    with about(args.model):
        ends = graph.main.inputs
        if len(args.inputs) != len(ends):
            wanted = (
                f"{graph.label(t)} {graph.tensors[t].dtype}{list(graph.tensors[t].shape)}"
                for t in ends
            )
            raise InputError(
                f"it takes {len(ends)} input file(s), not {len(args.inputs)}: {', '.join(wanted)}."
            )
        feeders_for(graph, Scaling(args.scale, args.offset, args.stored), [])
    files = dict(zip(ends, args.inputs, strict=True))
    given = {t: _read(files[t], graph.tensors[t], args) for t in ends}
    with about(args.model):
        resized = graph.resized({t: _shape(files[t], given[t], graph.tensors[t]) for t in ends})
    inputs, notes = [], list[str]()
    for tensor in ends:
        try:
            inputs.append(_codes(resized, tensor, given[tensor], args, notes))
        except (InputError, ValueError) as error:
            is_code = graph.tensors[tensor].quantization and "takes whole numbers" in str(error)
            hint = " For real values, add --quantize." if is_code else ""
            raise InputError(f"{files[tensor]} {str(error).rstrip('.')}.{hint}") from None
    print_notes(dict.fromkeys(notes))
    options = compiler_options(vars(args))
    with open_target(setup) as target, about(args.model):
        with blaming_resize(graph, resized, " or ".join(map(str, args.inputs))):
            program = compile_for(target, resized, options)
        target.install(program)
        outputs, invokes = run_until_output(target, inputs)
        transcript = target.transcript()
    peak = f"; dynamic peak {transcript.dynamic_peak:,} bytes" if program.layout.heap else ""
    kernels = ", ".join(dict.fromkeys(program.layer_variants))
    print(printable(f"{transcript.log}Ran on {target} with {kernels}{peak}"))

    if invokes > 1:
        print(f"The model answered after {invokes} invokes on these inputs.")

    saved: dict[str, Any] = {}
    for k, (tensor, values) in enumerate(zip(graph.main.outputs, outputs, strict=True)):
        found = graph.tensors[tensor].quantization
        if args.dequantize and found and values.dtype.kind in "iu":
            values = dequantize(values, found.scales, found.zero_points, found.axis)
        saved[f"output{k}"] = values = values.astype("S") if values.dtype == object else values
        print(f"output{k} {graph.label(tensor)}: {values.dtype}{list(values.shape)}\n{values}")
    if args.output:
        write_file(args.output, archive_bytes(saved, _NOTE), _OUTPUTS)
    return 0


def _read(path: Path, spec: TensorSpec, args: Namespace) -> Array:
    with about(path):
        if path.suffix.lower() == ".npy":
            return read_array(path)
        if spec.dtype not in ELEMENT_BYTES:
            raise InputError(f"a {spec.dtype} input needs a .npy file.")
    _require_table(path)
    with about(path):
        return read_grid(
            path, Wanted((spec.shape,), skip_column=args.skip_column, sheet=args.sheet)
        )


def _shape(path: Path, values: Array, spec: TensorSpec) -> Shape:
    """An array of another shape resizes its input, unless it only has fewer axes."""
    is_array = path.suffix.lower() == ".npy"
    resizes = values.ndim >= len(spec.shape) or values.size != math.prod(spec.shape)
    return values.shape if is_array and resizes else spec.shape


def _codes(graph: Graph, tensor: int, values: Array, args: Namespace, notes: list[str]) -> Array:
    """By `evaluate`'s rule, except that integers which are neither pixels nor PCM are codes."""
    spec, scaling = graph.tensors[tensor], Scaling(args.scale, args.offset, args.stored)
    if spec.dtype not in ELEMENT_BYTES or spec.dtype.startswith("complex"):
        try:
            return convert(values, spec.dtype).reshape(spec.shape)
        except (ValueError, TypeError) as error:
            raise InputError(f"is no input for the model: {error}.") from None
    found = spec.quantization if spec.dtype in QUANTIZED else None
    if found and not (scaling.given or scaling.stored):
        if args.quantize:
            scaling = Scaling(scale=(1,))
        elif values.dtype == spec.dtype:
            scaling = Scaling(stored=True)
        elif values.dtype.kind in "iu" and values.dtype.name not in RAW:
            notes.append(
                f"Integers were taken as {spec.dtype} codes. For real values, add --quantize."
            )
            scaling = Scaling(stored=True)
    feeder = Feeder(graph, tensor, scaling, notes)
    feeder.observe(real := feeder.real(values))
    notes.extend(feeder.warnings(above=0))
    if found and len(found.scales) > 1 and not scaling.stored:
        return quantize(real, spec.dtype, found.scales, found.zero_points, found.axis)
    return feeder.codes(real)


def _require_table(path: Path) -> None:
    """Any name will do for text, and a .csv that is not UTF-8 has a message of its own."""
    if is_table(path) or not path.is_file():
        return
    with path.open("rb") as file:
        start = file.read(1024)
    if b"\0" in start:
        kind = f"a {path.suffix[1:].upper()} file" if path.suffix else "a binary file"
        raise InputError(
            f"{path} is {kind}, and not one input's values. Give a .npy or a .csv file."
        )
