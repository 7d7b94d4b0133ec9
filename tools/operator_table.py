"""Rewrites the table in docs/operators.md from the registry, and from what each prepare takes."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from arenite.compiler.kernels import Refused, prepare, registry, variants
from arenite.formats.tflite_reader import read_model
from arenite.graph import ELEMENT_BYTES, TYPES, Graph, Node
from arenite.native import lib
from arenite.testing.golden_runs import SUITE, find_models

PAGE = Path(__file__).resolve().parents[1] / "docs/operators.md"
_EVERY = {*ELEMENT_BYTES, "string"}


def _types(graph: Graph, node: Node) -> str:
    """Prepare lists them when it is given a type that nothing takes."""
    data = graph.tensors[next(t for t in node.tensors if not graph.tensors[t].constant)].dtype
    taken = _EVERY
    for changed in node.inputs, node.tensors:  # an output that must match may be checked first
        tensors = [
            replace(spec, dtype="variant") if t in changed and spec.dtype == data else spec
            for t, spec in enumerate(graph.tensors)
        ]
        try:
            prepare(variants(node.operator, "reference")[0], tensors, node, "generic")
            break
        except Refused as refused:
            if refused.error.status == lib.ARN_UNSUPPORTED_TYPE:
                taken = {name for bit, name in enumerate(TYPES) if refused.error.needed >> bit & 1}
                break
    if len(_EVERY - taken) < 3:
        return " but ".join(["any", *sorted(_EVERY - taken)])
    return ", ".join(
        sorted(taken, key=lambda name: (name[0] not in "iu", ELEMENT_BYTES.get(name, 9), name))
    )


def table() -> str:
    models = (model for model in find_models([SUITE]) if not model.name.startswith("refuses"))
    examples = {n.operator: (g, n) for g in map(read_model, models) for n in g.main.nodes}
    rows: dict[tuple[str, str], list[str]] = defaultdict(list)
    for operator in sorted({kernel.operator for kernel in registry() if kernel.pointer.prepare}):
        tuned = ", ".join(f"`{kernel.variant}`" for kernel in variants(operator, "tuned")[:-1])
        rows[_types(*examples[operator]), tuned].append(f"`{operator}`")
    lines = (f"| {', '.join(names)} | {' | '.join(key)} |\n" for key, names in rows.items())
    return "| Operator | Input types | Tuned variants |\n|---|---|---|\n" + "".join(lines)


def page() -> str:
    pattern = r"(?s)(<!-- tools/operator_table.py writes this -->\n).*?(<!-- end -->)"
    return re.sub(pattern, lambda found: found[1] + table() + found[2], PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
