"""Writes a program as a folder of C that stands alone in the user's firmware."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arenite import paths
from arenite.compiler.kernels import Kernel
from arenite.compiler.program import Program
from arenite.errors import InputError
from arenite.formats.kernel_dir import Definition, built_in_definitions
from arenite.graph import TYPES, TensorSpec
from arenite.native import ffi

_MARK = "/* Written by `arenite compile`"
_C_TYPES = {name.removeprefix("ARN_").lower() for name in ffi.typeof("arn_type").relements}
# With the folder on the include path, N.h would hide a standard header of that name.
_STANDARD_HEADERS = re.compile(
    "assert|complex|ctype|errno|features|fenv|float|inttypes|limits|locale|math|setjmp|signal"
    "|std(align|arg|atomic|bool|def|int|io|lib)|strings?|threads|time|wchar"
)


def write_folder(program: Program, name: str, folder: Path) -> None:
    """Adds N.c, N.h and the runtime files that they need. Other models in the folder stay."""
    _check_name(name)
    files = {f"{name}.h": _header(program, name), f"{name}.c": _source(program, name)}
    for existing in folder.glob("*.[ch]"):
        if existing.stem.lower() == name.lower() and (
            existing.stem != name or not existing.read_bytes().startswith(_MARK.encode())
        ):
            raise InputError(f"{existing} is in the way. Choose another --name or folder.")
    micro = paths.SOURCES / "micro"
    for path in _runtime_files(micro, program.kernels, folder):
        paths.write_whole(folder / path.relative_to(micro), path.read_bytes())
    for own in program.folders:
        for place, content in own.standalone_files().items():
            paths.write_whole(folder / place, content)
    for file, text in files.items():
        paths.write_whole(folder / file, text.encode())


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise InputError(
            f"the name {name!r} cannot start a C identifier. "
            "Give --name a letter, then letters, digits and underscores."
        )
    if re.fullmatch(r"arenite|arn(_.*)?", name.lower()) or _STANDARD_HEADERS.fullmatch(
        name.lower()
    ):
        raise InputError(f"the name {name!r} belongs to arenite or to C. Choose another --name.")


def definition(kernel: Kernel) -> Definition:
    return (kernel.folder.definitions if kernel.folder else built_in_definitions())[kernel.name]


def _runtime_files(micro: Path, kernels: Sequence[Kernel], folder: Path) -> list[Path]:
    """All but the operators that no model in the folder uses."""
    used = {definition(kernel).file for kernel in kernels}
    if any(kernel.folder for kernel in kernels):  # whose folder may call any operator's prepare
        used = {known.file for known in built_in_definitions().values()}
    return [
        path
        for path in sorted(micro.rglob("*.[chS]"))
        if path.parent.name != "ops" or (folder / path.relative_to(micro)).exists() or path in used
    ]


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


def _header(program: Program, name: str) -> str:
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
    return f"""\
{_MARK}. Compile the model again to change it. */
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

#ifdef __cplusplus
}}
#endif

#endif
"""


def _source(program: Program, name: str) -> str:
    whole = {step.kernel for step in program.steps if step.deferred}
    symbols = [definition(k).symbol + ("" if k in whole else "_invoke") for k in program.kernels]
    load = "arn_load(model, &image, arena, arena_bytes)"
    body = f"return {load};"
    if program.layout.state_bytes:
        body = f"const arn_status status = {load};\n"
        body += "    return status == ARN_OK ? arn_reset(model) : status;"
    declarations = "".join(f"extern const arn_kernel {symbol};\n" for symbol in symbols)
    table = "".join(f"    &{symbol},\n" for symbol in symbols) or "    NULL,\n"
    words = [f"0x{word:08X}," for word in np.frombuffer(program.data, "<u4").tolist()]
    rows = "".join(f"    {' '.join(words[at : at + 8])}\n" for at in range(0, len(words), 8))
    return f"""\
{_MARK}. Compile the model again to change it. */
#include "{name}.h"

#include "arenite/program.h"

{declarations}
static const arn_kernel *const kernels[] = {{
{table}}};

_Alignas(ARN_ALIGNMENT) static const uint32_t program[] = {{
{rows}}};

arn_status {name}_init(arn_model *model, void *arena, size_t arena_bytes) {{
    static const arn_image image = {{program, sizeof program, kernels, {len(symbols)}}};
    {body}
}}
"""
