"""`arenite inspect`"""

import math
from argparse import Namespace
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from arenite.cli.common import about, chosen_options, loop_note, table, write_json, write_report
from arenite.cli.parser import STDOUT
from arenite.compiler.program import Program, compile_graph
from arenite.formats.board_manifest import Board, shipped_boards
from arenite.formats.tflite_reader import read_model
from arenite.reports.arena_page import arena_page
from arenite.toolchains.cross import code_bytes


def run(args: Namespace) -> int:
    options = chosen_options(args)
    with about(args.model):
        source = read_model(args.model)
        build = cache(lambda core: compile_graph(source, replace(options, core=core)))
        program, code = build(args.core), code_bytes(build(args.core), args.core)
        fits = {b.name: _fits(build(b.manifest.core), code or 0, b) for b in shipped_boards()}
    graph, heap = program.graph, program.layout.heap
    used = {
        *graph.main.inputs,
        *graph.main.outputs,
        *(t for n in graph.nodes.values() for t in n.tensors),
    }
    tensors = [_tensor(program, index) for index in sorted(used)]
    nodes = [
        {
            "subgraph": site[0],
            "index": graph.node_number(site),
            "operator": node.operator,
            "kernel": step.kernel.name,
            "inputs": node.inputs,
            "outputs": node.outputs,
            "macs": node.report.macs,
            "scratch_bytes": step.scratch_bytes,
        }
        for (site, node), step in zip(graph.nodes.items(), program.steps, strict=True)
    ]
    document = {
        "model": str(args.model),
        "core": args.core,
        "macs": graph.macs,
        "has_loops": graph.has_loops,
        "arena_bytes": program.layout.arena_bytes,
        "dynamic_bytes": heap[1] - program.layout.reset_bytes if heap else 0,
        "program_bytes": len(program.data),
        "code_bytes": code,
        "flash_bytes": code and code + len(program.data),
        "fits": fits,
        "inputs": graph.main.inputs,
        "outputs": graph.main.outputs,
        "operators": nodes,
        "tensors": tensors,
    }
    if args.html:
        write_report(args.html, arena_page(program, document))
    if not write_json(args, document) and args.html != STDOUT:
        _show(program, document, args.tensors)
    return 0


def _fits(program: Program, code: int, board: Board) -> bool:
    ram, flash = board.manifest.ram.bytes, board.manifest.flash.bytes
    return program.layout.arena_bytes <= ram and len(program.data) + code <= flash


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


def _show(program: Program, document: dict[str, Any], every_tensor: bool) -> None:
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

    def shape(index: int) -> str:
        spec = program.graph.tensors[index]
        return "dynamic" if spec.dynamic else str(list(spec.shape))

    nodes = [
        (
            f"{n['subgraph']}:{n['index']}" if n["subgraph"] else n["index"],
            n["kernel"],
            numbers(n["inputs"]),
            numbers(n["outputs"]),
            " ".join(map(shape, n["outputs"][:1])),
            n["macs"] or None,
        )
        for n in document["operators"]
    ]
    total = [("", "total", "", "", "", document["macs"])] * bool(document["macs"])
    print(f"{document['model']}, for {document['core']}\n")
    print(table(("Op", "Kernel", "Inputs", "Outputs", "Shape", "MACs"), nodes + total))
    print(loop_note(program.graph))
    ends = {*document["inputs"], *document["outputs"]}
    shown = (tensor for tensor in document["tensors"] if every_tensor or tensor["index"] in ends)
    header = ("Tensor", "", "Type", "Shape", "Scale, zero point", "Bytes", "Where", "Name")
    print(table(header, map(row, shown)), end="\n\n")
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
