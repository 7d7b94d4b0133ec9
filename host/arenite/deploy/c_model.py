"""Writes one model's own two files: N.h, which describes it, and N.c, which holds its program."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from arenite.arrays import Array, to_bytes
from arenite.chips.cores import CORES
from arenite.compiler.alignment import align
from arenite.compiler.emit.emitter import FLASH_LINE_BYTES
from arenite.compiler.program import Program
from arenite.deploy.amalgamation import MARK, PROGRAM_HEADER
from arenite.deploy.firmware_record import Record, commented_json
from arenite.deploy.manifest import ModelEntry
from arenite.deploy.stack import stack_bytes
from arenite.errors import InputError
from arenite.ir.graph import TYPES, TensorSpec
from arenite.native import ffi, lib

_FEATURE_TESTS = {
    "DSP": "defined(__ARM_FEATURE_SIMD32)",
    "HELIUM": "defined(__ARM_FEATURE_MVE)",
    "MAC16": "defined(__XTENSA__)",
}
_READ_ROW = """\
static int read_row(void *context, uint32_t row, void *to) {{
    (void)context;
    arn_copy(to, (const uint8_t *)input0 + row * {size}, {size});
    return 0;
}}
"""
_C_TYPES = {name.removeprefix("ARN_").lower() for name in ffi.typeof("arn_type").relements}


@dataclass(frozen=True)
class KnownAnswer:
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    invokes: int = 1  # on those inputs, of which a stateful model stops all but the last early


@dataclass(frozen=True)
class CompiledModel:
    name: str
    programs: Sequence[Program]  # a build takes the first that is for its core, or else the last
    answer: KnownAnswer | None = None  # for a self-test
    record: Record | None = None  # if it is updatable

    @property
    def arena_bytes(self) -> int:
        return self.record.arena_bytes if self.record else max(p.arena_bytes for p in self.programs)

    @property
    def fast_arena_bytes(self) -> int | None:
        """None without --fast-arena. C has no empty arrays, so it is 0 only if that was."""
        capacity = self.programs[0].options.fast_arena
        if capacity is None or self.record:
            return capacity
        return min(capacity, max(1, *(program.fast_arena_bytes for program in self.programs)))

    @property
    def state_bytes(self) -> int:
        if self.record:
            return self.record.state_bytes
        return max(program.layout.state_bytes for program in self.programs)


def model_files(model: CompiledModel) -> dict[str, str]:
    source = _source(model.programs, model.name)
    source += _inits(model)
    if model.answer:
        source += _self_test(model.programs[0], model.name, model.answer)
    if model.record:
        source += _inits_from(model, model.record)
    return {f"{model.name}.h": _header(model), f"{model.name}.c": source}


def models_header(models: Mapping[str, ModelEntry]) -> str:
    arenas = [entry.arena_bytes for entry in models.values()]
    includes = "".join(f'#include "{name}.h"\n' for name in sorted(models))
    fast = ""
    if fast_bytes := max(entry.fast_arena_bytes for entry in models.values()):
        fast = f"""
/* One fast arena serves all the models that have one, since it keeps nothing between invokes. */
#define ARN_SHARED_FAST_ARENA_BYTES {fast_bytes}
"""
    return f"""\
{MARK}. It includes every model in this folder. */
#ifndef ARENITE_MODELS_H
#define ARENITE_MODELS_H

{includes}
/* One arena in which the models take turns. A turn overwrites the inputs and outputs of the others,
 * and also their state. So a model that has state needs arn_save_state after its init and after
 * each of its turns, and arn_restore_state before the next. */
#define ARN_SHARED_ARENA_BYTES {max(arenas)}

/* The RAM for an arena each, so that all keep their state. */
#define ARN_TOTAL_ARENA_BYTES {sum(map(align, arenas))}
{fast}
#endif
"""


def _tensor_macros(prefix: str, spec: TensorSpec, updatable: bool) -> list[str]:
    macros: dict[str, object] = {
        "BYTES": spec.nbytes,
        "TYPE": f"ARN_{spec.dtype.upper()}" if spec.dtype in _C_TYPES else TYPES.index(spec.dtype),
        "RANK": len(spec.shape),
    }
    if spec.shape:
        macros["SHAPE"] = f"{{{', '.join(map(str, spec.shape))}}}"
    if spec.dynamic:
        macros = {"DYNAMIC": 1, "TYPE": macros["TYPE"]}
    quantization = None if updatable else spec.quantization  # which an update would outdate
    if quantization and len(quantization.scales) == 1 and math.isfinite(quantization.scales[0]):
        macros["SCALE"] = f"{np.float32(quantization.scales[0])!s}f"
        macros["ZERO_POINT"] = f"({quantization.zero_points[0]})"
    defines = [f"#define {prefix}_{key} {value}" for key, value in macros.items()]
    return ["", f"/* {commented_json(spec.name)} */", *defines]


def _feeding_macros(upper: str, spec: TensorSpec, program: Program) -> list[str]:
    """For an input 0 that is not given whole."""
    if program.options.stream_input:
        return [
            "/* It comes row by row: run the model with arn_invoke_rows. */",
            f"#define {upper}_INPUT0_ROWS {spec.shape[1]}",
            f"#define {upper}_INPUT0_ROW_BYTES {spec.nbytes // spec.shape[1]}",
        ]
    if sliding := program.graph.sliding:
        return [
            "/* It is the newest rows of a window, which is full after so many invokes. The",
            " * earlier ones give ARN_NOT_YET. arn_reset starts a new recording. */",
            f"#define {upper}_WINDOW_INVOKES {sliding.steps}",
            f"#define {upper}_WINDOW {sliding.window}",
            f"#define {upper}_HOP {program.options.hop}",
        ]
    return []


def _macros(model: CompiledModel) -> str:
    upper, programs, graph = model.name.upper(), model.programs, model.programs[0].graph
    lines = [
        f"#define {upper}_ARENA_BYTES {model.arena_bytes}",
        f"#define {upper}_STATE_BYTES {model.state_bytes}",
        "/* The most stack that it takes at any level of optimisation, without your own code. */",
        f"#define {upper}_STACK_BYTES {max(map(stack_bytes, programs))}",
        f"#define {upper}_INPUT_COUNT {len(graph.main.inputs)}",
        f"#define {upper}_OUTPUT_COUNT {len(graph.main.outputs)}",
    ]
    if model.fast_arena_bytes is not None:
        lines.insert(1, f"#define {upper}_FAST_ARENA_BYTES {model.fast_arena_bytes}")
    for side, tensors in (("INPUT", graph.main.inputs), ("OUTPUT", graph.main.outputs)):
        for position, spec in enumerate(graph.tensors[tensor] for tensor in tensors):
            lines += _tensor_macros(f"{upper}_{side}{position}", spec, bool(model.record))
            if (side, position) == ("INPUT", 0):
                lines += _feeding_macros(upper, spec, programs[0])
    return "\n".join(lines)


def _declarations(model: CompiledModel) -> str:
    name, upper = model.name, model.name.upper()
    test = f"""
/* After {name}_init: runs one stored case, compares its outputs, and resets the model. */
arn_status {name}_self_test(arn_model *model);
"""
    update = f"""
/* As {name}_init, but with the weights in an image from `arenite compile --update`. The image runs
 * in place, so it must stay there, at an address that is a multiple of ARN_ALIGNMENT. `image_bytes`
 * may be the size of the flash that is set aside for it. If it is refused, call {name}_init.
 *
 * Updates change scales and zero points, so get those from arn_input_encoding and its twin. */
arn_status {name}_init_from(arn_model *model, const void *image, size_t image_bytes, void *arena,
    size_t arena_bytes);
"""
    init = f"""\
/* Makes `model` ready to run in an arena of at least {upper}_ARENA_BYTES, whose address is a
 * multiple of ARN_ALIGNMENT. On failure, arn_last_error has the details. */
arn_status {name}_init(arn_model *model, void *arena, size_t arena_bytes);
"""
    if model.fast_arena_bytes is not None:
        init = f"""\
/* Makes `model` ready to run in an arena of at least {upper}_ARENA_BYTES, and a fast arena of at
 * least {upper}_FAST_ARENA_BYTES. Both addresses are multiples of ARN_ALIGNMENT. The fast arena
 * keeps nothing between invokes. On failure, arn_last_error has the details. */
arn_status {name}_init_split(arn_model *model, void *arena, size_t arena_bytes, void *fast,
    size_t fast_bytes);

/* The same, with both in one block of at least {upper}_BOTH_ARENAS_BYTES. */
#define {upper}_BOTH_ARENAS_BYTES {align(model.arena_bytes) + model.fast_arena_bytes}
arn_status {name}_init(arn_model *model, void *arena, size_t arena_bytes);
"""
        update += f"""
/* Likewise, as {name}_init_split. */
arn_status {name}_init_split_from(arn_model *model, const void *image, size_t image_bytes,
    void *arena, size_t arena_bytes, void *fast, size_t fast_bytes);
"""
    return init + (test if model.answer else "") + (update if model.record else "")


def _header(model: CompiledModel) -> str:
    upper = model.name.upper()
    return f"""\
{MARK}. Compile the model again to change it. */
#ifndef ARN_MODEL_{upper}_H
#define ARN_MODEL_{upper}_H

#include "arenite.h"

{_macros(model)}

#ifdef __cplusplus
extern "C" {{
#endif

{_declarations(model)}
#ifdef __cplusplus
}}
#endif

#endif
"""


def _array(name: str, data: bytes, attribute: str = "") -> str:
    padded = data.ljust(align(len(data) or 1), b"\0")
    words = [f"0x{word:08X}," for word in np.frombuffer(padded, "<u4").tolist()]
    rows = "".join(f"    {' '.join(words[at : at + 8])}\n" for at in range(0, len(words), 8))
    return f"ARN_ALIGNED static const uint32_t {name}[]{attribute} = {{\n{rows}}};\n"


def _core_check(core: str, name: str) -> str:
    """For another core, the compiler's error says which to choose."""
    if not CORES[core].test:
        return ""
    others: dict[str, list[str]] = {}
    for other in (other for other, found in CORES.items() if found.test != CORES[core].test):
        others.setdefault(CORES[other].test, []).append(other)
    text = f"\n#if defined(ARN_ANY_CORE) || ({CORES[core].test})\n"
    for test, names in others.items():
        way_out = f"--core {' or '.join(names)}" + ("" if test else ", or define ARN_ANY_CORE")
        text += f"#elif {test}\n" if test else "#else\n"
        text += (
            f'#error "{name} was compiled for {core}. For this build, compile it with {way_out}."\n'
        )
    return f"{text}#endif\n"


def _program(program: Program) -> str:
    whole = {step.kernel for step in program.steps if step.deferred}
    symbols = [k.definition.symbol + ("" if k in whole else "_invoke") for k in program.kernels]
    declarations = "".join(f"extern const arn_kernel {symbol};\n" for symbol in symbols)
    table = "".join(f"    &{symbol},\n" for symbol in symbols) or "    NULL,\n"
    return f"""\
{declarations}
static const arn_kernel *const kernels[] = {{
{table}}};

{_array("program", program.data, " PLACED")}
static const arn_image image = {{program, sizeof program, kernels, {len(symbols)}}};
"""


def _source(programs: Sequence[Program], name: str) -> str:
    upper, (*choices, last) = name.upper(), programs
    tables = _program(last)
    if choices:
        tests = (_FEATURE_TESTS[CORES[p.options.core].features[-1]] for p in choices)
        branches = (
            f"if {test} && !defined(ARN_NO_ASSEMBLY)\n{_program(p)}"
            for test, p in zip(tests, choices, strict=True)
        )
        tables = f"#{'#el'.join(branches)}#else\n{tables}#endif\n"
    return f"""\
{MARK}. Compile the model again to change it. */
/* Programs of format {lib.ARN_PROGRAM_FORMAT} for: {" ".join(p.options.core for p in programs)} */
#include "{name}.h"

#include "{PROGRAM_HEADER}"
{"" if choices else _core_check(last.options.core, name)}
#if defined({upper}_WEIGHTS_SECTION)
#define PLACED __attribute__((aligned({FLASH_LINE_BYTES}), section({upper}_WEIGHTS_SECTION)))
#elif defined(ARN_WEIGHTS_SECTION)
#define PLACED __attribute__((aligned({FLASH_LINE_BYTES}), section(ARN_WEIGHTS_SECTION)))
#elif defined(__GNUC__)
#define PLACED __attribute__((aligned({FLASH_LINE_BYTES})))
#else
#define PLACED
#endif

{tables}"""


def _init_forms(model: CompiledModel) -> list[tuple[str, str, list[str]]]:
    """For each way to give it RAM: the name, the parameters, and the calls that follow the load."""
    arena = "void *arena, size_t arena_bytes"
    if model.fast_arena_bytes is None:
        return [(f"{model.name}_init", arena, [])]
    return [
        (f"{model.name}_init", arena, ["arn_append_fast_arena(model, arena_bytes)"]),
        (
            f"{model.name}_init_split",
            f"{arena},\n    void *fast, size_t fast_bytes",
            ["arn_set_fast_arena(model, fast, fast_bytes)"],
        ),
    ]


def _until_one_fails(calls: Sequence[str]) -> str:
    """The statements of a function that makes these calls."""
    first, *later = calls
    if not later:
        return f"return {first};"
    lines = [f"arn_status status = {first};"]
    lines += [f"status = status == ARN_OK ? {call} : status;" for call in later]
    return "\n    ".join([*lines, "return status;"])


def _inits(model: CompiledModel) -> str:
    load = "arn_load(model, &image, arena, arena_bytes)"
    reset = ["arn_reset(model)"] if model.programs[-1].layout.state_bytes else []
    return "".join(
        f"""
arn_status {name}(arn_model *model, {parameters}) {{
    {_until_one_fails([load, *calls, *reset])}
}}
"""
        for name, parameters, calls in _init_forms(model)
    )


def _inits_from(model: CompiledModel, record: Record) -> str:
    load = f"arn_load_update(model, &given, 0x{record.id:08X}u, arena, arena_bytes)"
    functions = "".join(
        f"""
arn_status {name}_from(arn_model *model, const void *update, size_t update_bytes,
    {parameters}) {{
    const arn_image given = {{
        .program = update, .program_bytes = update_bytes, .kernels = kernels,
        .kernel_count = image.kernel_count}};
    {_until_one_fails([load, *calls])}
}}
"""
        for name, parameters, calls in _init_forms(model)
    )
    return f"{functions}\n{record.as_comment()}"


def _self_test(program: Program, name: str, answer: KnownAnswer) -> str:
    if any(values.dtype.kind in "fc" and np.isnan(values).any() for values in answer.outputs):
        raise InputError(
            "the self-test's outputs hold NaN, whose bits differ between cores. Put goldens beside "
            "the model, for other inputs."
        )
    arrays, steps, invoke = [], [], "arn_invoke(model)"
    invokes = program.graph.sliding.steps if program.graph.sliding else answer.invokes
    for k, values in enumerate(answer.inputs):
        data = to_bytes(values)
        if program.graph.sliding and k == 0 and invokes > 1:
            hops = [*map(to_bytes, program.hops_of(values))]
            arrays.append(_array("input0", b"".join(hops)))
            rows = f"(const uint8_t *)input0 + ({invokes} - left) * {len(hops[0])}"
            steps.append(f"arn_copy(arn_input(model, 0), {rows}, {len(hops[0])});")
            continue
        arrays.append(_array(f"input{k}", data))
        if program.options.stream_input and k == 0:
            arrays.append(_READ_ROW.format(size=f"{name.upper()}_INPUT0_ROW_BYTES"))
            invoke = "arn_invoke_rows(model, read_row, NULL)"
        elif program.graph.tensors[program.graph.main.inputs[k]].dynamic:
            dims = ", ".join(map(str, values.shape or [0]))
            shape = f"&(const arn_shape){{{values.ndim}, {{{dims}}}, {len(data)}}}"
            steps.append(f"ARN_TRY(arn_set_input(model, {k}, {shape}, input{k}));")
        else:
            steps.append(f"arn_copy(arn_input(model, {k}), input{k}, {len(data)});")
    if invokes == 1:
        steps.append(f"ARN_TRY({invoke});")
    else:
        turn = [
            *steps,
            f"status = {invoke};",
            "ARN_TRY(status == ARN_NOT_YET && left > 1 ? ARN_OK : status);",
        ]
        loop = f"for (int left = {invokes}; left > 0; left--) {{"
        steps = [loop, *(f"    {step}" for step in turn), "}"]
    for k, values in enumerate(answer.outputs):
        crc = zlib.crc32(to_bytes(values))
        steps.append(f"ARN_TRY(arn_check_output(model, {k}, 0x{crc:08X}));")
    stored, body = "".join(f"{array}\n" for array in arrays), "\n    ".join(steps)
    return f"""
#define ARN_TRY(call) if ((status = (call)) != ARN_OK) return status
void arn_copy(void *to, const void *from, size_t bytes);

{stored}arn_status {name}_self_test(arn_model *model) {{
    arn_status status;
    ARN_TRY(arn_reset(model));
    {body}
    return arn_reset(model);
}}
"""
