"""Prepares a node's kernel for each of its bands, and packs the result as an arn_stage."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np

from arenite.chips.chip import Chip
from arenite.compiler.alignment import align
from arenite.compiler.schedule.rows import INPUT_ROWS, Sweep, cut_down, geometry
from arenite.compiler.schedule.timetable import Chain, Stage
from arenite.errors import InternalError
from arenite.ir.graph import Node, TensorSpec
from arenite.kernels.binding import Kernel, Prepared, Refused, prepare, query
from arenite.native import lib, pack

MOST_PARAMS_BYTES = 16 << 10


def usual_band(
    kernels: Sequence[Kernel],
    tensors: Sequence[TensorSpec],
    node: Node,
    sweep: Sweep,
    height: int,
    chip: Chip,
) -> Prepared | None:
    """The answer for a band in the middle, from the first of these kernels that takes it."""
    if node.operator == INPUT_ROWS:
        return Prepared(kernels[0])
    first = max(0, sweep.units - height) // 2
    if kernels[0].folder:
        return _users_band(kernels[0], tensors, node, sweep, range(first, first + height), chip)
    for kernel in kernels:
        with suppress(Refused):
            specs, part, band = cut_down(tensors, node, sweep, range(first, first + height))
            found = query(kernel, specs, part, chip, band)
            return found if found.sizes[0] <= MOST_PARAMS_BYTES else None
    return None


def _users_band(
    kernel: Kernel,
    tensors: Sequence[TensorSpec],
    node: Node,
    sweep: Sweep,
    units: range,
    chip: Chip,
) -> Prepared | None:
    """A user's kernel keeps its node. So that stays whole unless the kernel takes these units, and
    also the bands at both ends, which may be cut short."""
    ends = [range(at, at + n) for n in (1, len(units)) for at in (0, max(0, sweep.units - n))]
    cut = (cut_down(tensors, node, sweep, each) for each in (units, *ends))
    try:
        found, *_ = [prepare(kernel, specs, part, chip, band) for specs, part, band in cut]
    except Refused:
        return None
    return found if found.sizes[0] <= MOST_PARAMS_BYTES else None


def prepare_stage(
    kernels: Sequence[Kernel], tensors: Sequence[TensorSpec], node: Node, stage: Stage, chip: Chip
) -> Prepared:
    """With the first of these kernels that takes all of the bands, and packs its weights alike."""
    if node.operator == INPUT_ROWS:
        spec = tensors[node.outputs[0]]
        return Prepared(kernels[0], params=(spec.nbytes // spec.shape[1]).to_bytes(4, "little"))
    keys = [geometry(stage.sweep, stage.units(band)) for band in range(stage.bands)]
    samples = {
        key: cut_down(tensors, node, stage.sweep, stage.units(keys.index(key)))
        for key in dict.fromkeys(keys)
    }
    for kernel in kernels:
        with suppress(Refused):
            steps = {
                key: prepare(kernel, specs, part, chip, band)
                for key, (specs, part, band) in samples.items()
            }
            if len({(step.weights, step.absorbed) for step in steps.values()}) == 1:
                return replace(_merged(keys, steps), report=node.report)
    raise InternalError(f"no kernel takes the bands of {node.operator}")


def _merged(keys: Sequence[object], steps: dict[tuple[int, ...], Prepared]) -> Prepared:
    """The commonest band's parameters, with patches for the others."""
    size = align(max(len(step.params) for step in steps.values()))
    halfwords: dict[object, np.ndarray] = {
        key: np.frombuffer(step.params.ljust(size, b"\0"), "<u2") for key, step in steps.items()
    }
    usual = halfwords[Counter(keys).most_common(1)[0][0]]
    changed = {key: np.flatnonzero(found != usual).tolist() for key, found in halfwords.items()}
    patches = tuple(
        (band, index, int(halfwords[key][index]))
        for band, key in enumerate(keys)
        for index in changed[key]
    )
    scratch = max(step.scratch_bytes for step in steps.values())
    return replace(
        next(iter(steps.values())),
        params=usual.tobytes(),
        patches=patches,
        scratch_bytes=align(scratch) + size if patches else scratch,
        lead=_lead({step.lead for step in steps.values()}),
    )


def _lead(leads: set[int | None]) -> int | None:
    """One that does for every band."""
    if len(leads) > 1 and leads & {None, lib.ARN_SAME_PLACE}:
        return None
    return max(leads, key=lambda lead: lead or 0)


def stage_params(
    chain: Chain, position: int, step: Prepared, kernel: int, params: int, first_node: int
) -> bytes:
    """For the node at that position in its subgraph. The last three are as in arn_stage."""
    stage = chain.stages[position - chain.first]
    patched = {band for band, _, _ in step.patches}
    runs = groupby(range(stage.bands), patched.__contains__)
    usual = max((list(run) for is_patched, run in runs if not is_patched), key=len)
    tables = b"".join(pack("arn_part", **part._asdict()) for part in stage.parts if part.step)
    tables += np.array(step.patches, "<u2").tobytes()
    header = pack(
        "arn_stage",
        kernel=kernel,
        bands=stage.bands,
        start=stage.start,
        period=stage.period,
        usual_first=usual[0],
        usual_count=len(usual),
        patches=len(step.patches),
        parts=sum(part.step > 0 for part in stage.parts),
        cut=sum(1 << i for i, part in enumerate(stage.parts) if part.step),
        params=params,
        params_bytes=len(step.params),
        ticks=chain.ticks if position == chain.positions[-1] else 0,
        stages=len(chain.stages),
        first_node=first_node,
    )
    return header + tables
