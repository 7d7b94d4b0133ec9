"""The table in docs/operators.md, from the registry and from what the operators' tests declare."""

import json
from collections import defaultdict
from collections.abc import Set
from pathlib import Path

from cases import ANY_TYPE, Declaration, Maker, catalogue
from pages import rewritten

from arenite.kernels.binding import variants

PAGE = Path(__file__).resolve().parents[1] / "docs/operators.md"
IN_MICRO = json.loads(Path(__file__).with_name("micro_coverage.json").read_text("utf-8"))
_SEEDS = 8  # enough to meet each oracle that a declaration chooses from
_ORDER = "int8 uint8 int16 int32 uint32 int64 uint64 float16 float32 complex64 bool string"


def _oracles(declaration: Declaration) -> set[str]:
    makers = (Maker(s, declaration.operator, t) for t in declaration.dtypes for s in range(_SEEDS))
    return {oracle.name for maker in makers if (oracle := declaration.make(maker).oracle)}


def _listed(types: Set[str]) -> str:
    return "any" if "any" in types else ", ".join(sorted(types, key=_ORDER.split().index)) or "none"


def table() -> str:
    declared: dict[str, list[Declaration]] = defaultdict(list)
    for declaration in catalogue():
        declared[declaration.operator].append(declaration)
    rows: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for operator, found in sorted(declared.items()):
        ours = _listed({name for declaration in found for name in declaration.types})
        taken = set(IN_MICRO.get(operator, ()))
        theirs = ours if ours == "any" and taken >= set(ANY_TYPE) else _listed(taken)
        tuned = [f"`{k.variant}`" for k in variants(operator, "tuned") if not k.is_reference]
        oracles = sorted(set().union(*map(_oracles, found)), key=str.lower, reverse=True)
        rows[ours, theirs, ", ".join(tuned), ", ".join(oracles)].append(f"`{operator}`")
    lines = (f"| {', '.join(names)} | {' | '.join(key)} |\n" for key, names in rows.items())
    header = "| Operator | Input types | In TFLM | Tuned variants | Tested against |\n"
    header += "|---|---|---|---|---|\n"
    return header + "".join(lines).replace("TensorFlow Lite Micro", "TFLM")


def page() -> str:
    return rewritten(PAGE, {"tools/generate writes this": table()})
