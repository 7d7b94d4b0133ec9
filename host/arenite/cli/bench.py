"""`arenite bench`"""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from arenite.analysis.timing import Timing, measure
from arenite.cli.common import about, chosen_options, loop_note, one_setup, table, write_json
from arenite.compiler.check import check
from arenite.formats.golden import read_golden
from arenite.targets.compiling import compile_for
from arenite.targets.connect import open_target
from arenite.targets.streaming import has_gates, never_stopping
from arenite.testing.inputs import first_inputs
from arenite.toolchains.cross import code_bytes

_STREAMING_NOTE = "This is an invoke that runs every layer. CIRCULAR_BUFFER may end others early.\n"
_ROWS_NOTE = "The time that your firmware takes to deliver each row is not counted.\n"


def run(args: Namespace) -> int:
    setup = one_setup(args)
    with about(args.model):
        golden = read_golden(args.model)
        check(golden.graph, chosen_options(args)).require_accepted()

    with open_target(setup) as target, about(args.model):
        target.prefer_flash = setup.flash
        program = compile_for(target, never_stopping(golden.graph), chosen_options(args))
        graph, inputs = program.graph, first_inputs(golden)
        whole, timings = measure(target, program, inputs)
        peak = target.transcript().dynamic_peak if program.layout.heap else None
    shown = [layer for layer in program.layers if layer[0][0] == 0]
    document = {
        "model": str(args.model),
        "where": target.where,
        "board": target.board,
        "core": target.core,
        "build_id": target.build_id,
        "clock_hz": target.clock_hz,
        **asdict(whole),
        "arena_bytes": program.layout.arena_bytes,
        "dynamic_peak": peak,
        "code_bytes": code_bytes(program, target.core),
        "weights_bytes": len(program.data),
        "weights_in": target.weights_in,
        "macs": graph.macs,
        "has_loops": graph.has_loops,
        "layers": [
            {
                "index": graph.node_number(site),
                "operator": node.operator,
                "kernel": step.kernel.name,
                "macs": node.report.macs,
                **asdict(timings[site[1]]),
            }
            for site, node, step in shown
        ],
    }
    if not write_json(args, document):
        clock = f" at {target.clock_hz / 1e6:g} MHz" if whole.cycles and target.clock_hz else ""
        print(f"{args.model} on {target}, for {target.core}{clock}\n")
        note = (
            loop_note(graph) + _STREAMING_NOTE * has_gates(graph) + _ROWS_NOTE * args.stream_input
        )
        _show(document, whole, [timings[site[1]] for site, _, _ in shown], note)
    return 0


def _columns(timing: Timing) -> dict[str, object]:
    columns: dict[str, object] = {
        "Instructions": timing.instructions,
        "Cycles (least)": timing.cycles,
        "Cycles (median)": timing.cycles_median,
        "Time": timing.seconds and f"{timing.seconds * 1e6:,.1f} us",
    }
    return {title: value for title, value in columns.items() if value is not None}


def _show(document: dict[str, Any], whole: Timing, layers: list[Timing], note: str) -> None:
    rows = [
        (
            layer["index"],
            layer["kernel"],
            layer["macs"] or None,
            *map(_columns(timing).get, _columns(whole)),
        )
        for layer, timing in zip(document["layers"], layers, strict=True)
    ]
    total = ("", "total", document["macs"] or None, *_columns(whole).values())
    print(table(("Op", "Kernel", "MACs", *_columns(whole)), [*rows, total]))
    print(note, end="")
    if not _columns(whole):
        print("This emulator's time cannot be trusted. Use --emulate to count instructions.")
    code, memory = document["code_bytes"], document["weights_in"].replace("ram", "RAM")
    sizes = [
        ("arena", document["arena_bytes"], "bytes"),
        ("weights", document["weights_bytes"], f"bytes, read from {memory} in this run"),
        ("code", code, "bytes" if code else "unknown without this core's cross compiler"),
    ]
    if document["dynamic_peak"] is not None:
        sizes.insert(1, ("dynamic", document["dynamic_peak"], "bytes of that, at their peak"))
    print(f"\n{table(('', '', ''), sizes)}")
