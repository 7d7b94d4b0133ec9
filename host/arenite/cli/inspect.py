"""`arenite inspect`"""

import math
from argparse import Namespace
from typing import Any

import numpy as np

from arenite.cli.common import compiled, table, write_json
from arenite.compiler.program import Program
from arenite.targets.boards import shipped_boards
from arenite.targets.toolchain import code_bytes


def run(args: Namespace) -> int:
    program = compiled(args)
    graph, code = program.graph, code_bytes(program, args.core)
    heap = program.layout.heap
    arena, flash = program.layout.arena_bytes, len(program.data) + (code or 0)
    fits = {
        b.name: arena <= b.manifest.ram.bytes and flash <= b.manifest.flash.bytes
        for b in shipped_boards()
    }
    used = {
        *graph.main.inputs,
        *graph.main.outputs,
        *(t for n in graph.nodes.values() for t in n.tensors),
    }
    tensors = [_tensor(program, index) for index in sorted(used)]
    nodes = [
        {
            "subgraph": s,
            "index": i,
            "operator": n.operator,
            "kernel": k,
            "inputs": n.inputs,
            "outputs": n.outputs,
        }
        for ((s, i), n), k in zip(graph.nodes.items(), program.variants, strict=True)
    ]
    document = {
        "model": str(args.model),
        "core": args.core,
        "arena_bytes": arena,
        "dynamic_bytes": heap[1] - program.layout.reset_bytes if heap else 0,
        "program_bytes": len(program.data),
        "code_bytes": code,
        "fits": fits,
        "inputs": graph.main.inputs,
        "outputs": graph.main.outputs,
        "operators": nodes,
        "tensors": tensors,
    }
    if not write_json(args, document):
        _show(program, document)
    return 0


def _tensor(program: Program, index: int) -> dict[str, Any]:
    spec, span = program.graph.tensors[index], program.layout.tensors.get(index)
    found = spec.quantization
    return {
        "index": index,
        "name": spec.name,
        "type": spec.dtype,
        "shape": list(spec.shape),
        "scales": [s if math.isfinite(s) else None for s in found.scales] if found else [],
        "zero_points": found.zero_points if found else [],
        "dynamic": spec.dynamic,
        "variable": spec.variable,
        "bytes": None if spec.dynamic else len(spec.data) if spec.data else spec.nbytes,
        "arena_offset": span[0] if span else None,
    }


def _show(program: Program, document: dict[str, Any]) -> None:
    def numbers(tensors: tuple[int | None, ...]) -> str:
        return ", ".join("-" if tensor is None else str(tensor) for tensor in tensors)

    def row(tensor: dict[str, Any]) -> list[object]:
        index, scales, offset = tensor["index"], tensor["scales"], tensor["arena_offset"]
        roles = [role for role in ("input", "output") if index in document[f"{role}s"]]
        quantization = f"{len(scales)} scales" if scales else ""
        if len(scales) == 1:
            quantization = f"{np.float32(scales[0])!s}, {tensor['zero_points'][0]}"
        return [
            *(
                index,
                " ".join(roles),
                tensor["type"],
                "dynamic" if tensor["dynamic"] else tensor["shape"] or "[]",
                quantization,
                tensor["bytes"],
            ),
            "constant"
            if offset is None
            else f"{'state' if tensor['variable'] or tensor['dynamic'] else 'arena'} + {offset}",
            program.graph.label(index) if tensor["name"] else "",
        ]

    nodes = [
        (
            f"{n['subgraph']}:{n['index']}" if n["subgraph"] else n["index"],
            n["operator"],
            numbers(n["inputs"]),
            numbers(n["outputs"]),
            n["kernel"],
        )
        for n in document["operators"]
    ]
    print(f"{document['model']}, for {document['core']}\n")
    print(table(("Op", "Operator", "Inputs", "Outputs", "Kernel"), nodes), end="\n\n")
    header = ("Tensor", "", "Type", "Shape", "Scale, zero point", "Bytes", "Where", "Name")
    print(table(header, map(row, document["tensors"])), end="\n\n")
    code = document["code_bytes"]
    dynamic = document["dynamic_bytes"]
    share = f", with {dynamic:,} for dynamic tensors (--dynamic-bytes)" if dynamic else ""
    sizes = [
        ("arena", document["arena_bytes"], f"bytes of RAM{share}"),
        ("program", document["program_bytes"], "bytes of flash"),
        ("code", code, "bytes of flash" if code else "unknown without this core's cross compiler"),
    ]
    print(table(("", "", ""), sizes), end="\n\n")
    for verdict, fits in (("Fits", True), ("Too big for", False)):
        if names := [name for name, found in document["fits"].items() if found == fits]:
            print(f"{verdict}: {', '.join(names)}")
