"""Writes one model's own two files: N.h, which describes it, and N.c, which holds its program."""

import json
import math
import re
import zlib
from dataclasses import dataclass

import numpy as np

from arenite.arrays import Array, to_bytes
from arenite.compiler.arena_plan import align
from arenite.compiler.program import Program
from arenite.cores import CORES
from arenite.errors import InputError
from arenite.graph import TYPES, TensorSpec
from arenite.native import ffi

MARK = "/* Written by `arenite compile`"
_C_TYPES = {name.removeprefix("ARN_").lower() for name in ffi.typeof("arn_type").relements}


@dataclass(frozen=True)
class KnownAnswer:
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]


def model_files(
    program: Program, core: str, name: str, answer: KnownAnswer | None = None
) -> dict[str, str]:
    source = _source(program, core, name) + (_self_test(program, name, answer) if answer else "")
    return {f"{name}.h": _header(program, name, bool(answer)), f"{name}.c": source}


def _comment(text: str) -> str:
    """Any text, in quotes, made safe for a C comment."""
    return re.sub(r"[*?]", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text))


def _tensor_macros(prefix: str, spec: TensorSpec) -> list[str]:
    macros: dict[str, object] = {
        "BYTES": spec.nbytes,
        "TYPE": f"ARN_{spec.dtype.upper()}" if spec.dtype in _C_TYPES else TYPES.index(spec.dtype),
        "RANK": len(spec.shape),
    }
    if spec.shape:
        macros["SHAPE"] = f"{{{', '.join(map(str, spec.shape))}}}"
    if spec.dynamic:
        macros = {"DYNAMIC": 1, "TYPE": macros["TYPE"]}
    quantization = spec.quantization
    if quantization and len(quantization.scales) == 1 and math.isfinite(quantization.scales[0]):
        macros["SCALE"] = f"{np.float32(quantization.scales[0])!s}f"
        macros["ZERO_POINT"] = f"({quantization.zero_points[0]})"
    defines = [f"#define {prefix}_{key} {value}" for key, value in macros.items()]
    return ["", f"/* {_comment(spec.name)} */", *defines]


def _header(program: Program, name: str, self_test: bool) -> str:
    upper, graph = name.upper(), program.graph
    lines = [
        f"#define {upper}_ARENA_BYTES {program.layout.arena_bytes}",
        f"#define {upper}_STATE_BYTES {program.layout.state_bytes}",
        f"#define {upper}_INPUT_COUNT {len(graph.main.inputs)}",
        f"#define {upper}_OUTPUT_COUNT {len(graph.main.outputs)}",
    ]
    for side, tensors in (("INPUT", graph.main.inputs), ("OUTPUT", graph.main.outputs)):
        for position, tensor in enumerate(tensors):
            lines += _tensor_macros(f"{upper}_{side}{position}", graph.tensors[tensor])
    macros = "\n".join(lines)
    test = f"""
/* After {name}_init: runs one stored case, compares its outputs, and resets the model. */
arn_status {name}_self_test(arn_model *model);
"""
    return f"""\
{MARK}. Compile the model again to change it. */
#ifndef ARN_MODEL_{upper}_H
#define ARN_MODEL_{upper}_H

#include "arenite.h"

{macros}

#ifdef __cplusplus
extern "C" {{
#endif

/* Makes `model` ready to run in an arena of at least {upper}_ARENA_BYTES, whose address is a
 * multiple of ARN_ALIGNMENT. On failure, arn_last_error has the details. */
arn_status {name}_init(arn_model *model, void *arena, size_t arena_bytes);
{test * self_test}
#ifdef __cplusplus
}}
#endif

#endif
"""


def _array(name: str, data: bytes, attribute: str = "") -> str:
    padded = data.ljust(align(len(data) or 1), b"\0")
    words = [f"0x{word:08X}," for word in np.frombuffer(padded, "<u4").tolist()]
    rows = "".join(f"    {' '.join(words[at : at + 8])}\n" for at in range(0, len(words), 8))
    return f"_Alignas(ARN_ALIGNMENT) static const uint32_t {name}[]{attribute} = {{\n{rows}}};\n"


def _core_check(core: str, name: str) -> str:
    return f"""
#if !({CORES[core].test}) && !defined(ARN_ANY_CORE)
#error "{name} was compiled for {core}. Give `arenite compile` the --core of this build."
#endif
""" * bool(CORES[core].test)


def _source(program: Program, core: str, name: str) -> str:
    upper = name.upper()
    whole = {step.kernel for step in program.steps if step.deferred}
    symbols = [k.definition.symbol + ("" if k in whole else "_invoke") for k in program.kernels]
    load = "arn_load(model, &image, arena, arena_bytes)"
    body = f"return {load};"
    if program.layout.state_bytes:
        body = f"const arn_status status = {load};\n"
        body += "    return status == ARN_OK ? arn_reset(model) : status;"
    declarations = "".join(f"extern const arn_kernel {symbol};\n" for symbol in symbols)
    table = "".join(f"    &{symbol},\n" for symbol in symbols) or "    NULL,\n"
    return f"""\
{MARK}. Compile the model again to change it. */
#include "{name}.h"

#include "arenite/math/walk.h"
#include "arenite/kernel.h"
{_core_check(core, name)}
#if defined({upper}_WEIGHTS_SECTION)
#define PLACED __attribute__((section({upper}_WEIGHTS_SECTION)))
#elif defined(ARN_WEIGHTS_SECTION)
#define PLACED __attribute__((section(ARN_WEIGHTS_SECTION)))
#else
#define PLACED
#endif

{declarations}
static const arn_kernel *const kernels[] = {{
{table}}};

{_array("program", program.data, " PLACED")}
arn_status {name}_init(arn_model *model, void *arena, size_t arena_bytes) {{
    static const arn_image image = {{program, sizeof program, kernels, {len(symbols)}}};
    {body}
}}
"""


def _self_test(program: Program, name: str, answer: KnownAnswer) -> str:
    if any(values.dtype.kind in "fc" and np.isnan(values).any() for values in answer.outputs):
        raise InputError(
            "the self-test's outputs hold NaN, whose bits differ between cores. Put goldens beside "
            "the model, for other inputs."
        )
    arrays, steps = [], ["ARN_TRY(arn_reset(model));"]
    for k, (tensor, values) in enumerate(
        zip(program.graph.main.inputs, answer.inputs, strict=True)
    ):
        data = to_bytes(values)
        arrays.append(_array(f"input{k}", data))
        if program.graph.tensors[tensor].dynamic:
            dims = ", ".join(map(str, values.shape or [0]))
            shape = f"&(const arn_shape){{{values.ndim}, {{{dims}}}, {len(data)}}}"
            steps.append(f"ARN_TRY(arn_set_input(model, {k}, {shape}, input{k}));")
        else:
            steps.append(f"arn_copy(arn_input(model, {k}), input{k}, {len(data)});")
    steps.append("ARN_TRY(arn_invoke(model));")
    for k, values in enumerate(answer.outputs):
        steps.append(
            f"ARN_TRY(arn_check_output(model, {k}, 0x{zlib.crc32(to_bytes(values)):08X}));"
        )
    body = "".join(f"    {step}\n" for step in [*steps, "return arn_reset(model);"])
    return "\n".join(["", *arrays, f"arn_status {name}_self_test(arn_model *model) {{\n{body}}}\n"])
