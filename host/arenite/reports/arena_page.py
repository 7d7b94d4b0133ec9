"""The page that `arenite inspect --html` writes, with its picture of the arena over time."""

from dataclasses import dataclass
from typing import Any

from arenite.compiler.program import Program
from arenite.reports.html import render

_MOST_TICKS = 40


@dataclass(frozen=True)
class _Box:
    kind: str
    title: str
    start: int  # in bytes
    end: int
    first: float  # in steps
    last: float


def arena_page(program: Program, report: dict[str, Any]) -> str:
    graph, layout = program.graph, program.layout
    steps = 1 + max([*layout.times.values(), *(last for _, last in layout.lives.values()), 1])
    roles = {graph.owner(tensor): "output" for tensor in graph.main.outputs}
    roles |= dict.fromkeys(graph.main.inputs, "input")
    roles |= {tensor: "rows" for chain in layout.chains for tensor in chain.buffers}
    boxes = [
        _Box(roles.get(t, "tensor"), graph.label(t), *layout.tensors[t], first - 0.5, last + 0.5)
        for t, (first, last) in layout.lives.items()
    ]
    for site, span in layout.scratch.items():
        (first, last), title = layout.scratch_lives[site], f"scratch of {graph.node_label(site)}"
        boxes.append(_Box("scratch", title, *span, first - 0.5, last + 0.5))
    if layout.state_bytes:
        boxes.append(
            _Box("state", "variables and dynamic tensors", 0, layout.state_bytes, 0, steps)
        )
    sites = [site for site, _, _ in program.layers]
    ticks = [(layout.times[site], graph.node_number(site)) for site in sites if site[0] == 0]
    return render(
        "arena.html",
        report=report,
        tensors={tensor["index"]: tensor for tensor in report["tensors"]},
        steps=steps,
        chains=[[layout.times[chain.sites[end]] for end in (0, -1)] for chain in layout.chains],
        peak=None if report["peak"] is None else layout.times.get(sites[report["peak"]]),
        boxes=[box for box in boxes if box.end > box.start],
        ticks=ticks[:: 1 + len(ticks) // _MOST_TICKS],
    )
