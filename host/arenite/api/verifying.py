"""`arenite.verify`"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from arenite.api.arguments import (
    StrPath,
    TargetFlags,
    compiler_options,
    require_within,
    taking,
)
from arenite.api.loading import Model, ModelLike, golden_of, loaded, with_dynamic_bytes
from arenite.arrays import blank
from arenite.chips.cores import DEFAULT_CORE
from arenite.compiler.infer.check import check
from arenite.compiler.program import Program
from arenite.errors import InputError, about, require_choice
from arenite.formats.npy import archive_bytes, archive_purpose
from arenite.ir.graph import Graph
from arenite.measure.layer_by_layer import (
    Difference,
    compare_with_golden,
    first_difference,
    tolerances,
)
from arenite.measure.oracle_process import OracleError
from arenite.measure.other_runtimes import (
    first_known_difference,
    known_obstacle,
    oracle_traces,
    require_declared_shapes,
)
from arenite.measure.results import NOT_IN_JSON, Result
from arenite.measure.traces import Inputs, Trace, own_references, reference_traces
from arenite.outputs import require_replaceable, write_files
from arenite.targets.compiling import compile_for
from arenite.targets.connect import open_target
from arenite.targets.setup import Setup
from arenite.testing.compare import SIDES
from arenite.testing.golden import Case, Golden, case_arrays
from arenite.testing.inputs import random_inputs, recorded_inputs
from arenite.testing.known_differences import KnownDifference
from arenite.testing.recording import find_oracle

if TYPE_CHECKING:
    from typing_extensions import Unpack

REFERENCE = "arenite's reference kernels"
_NOTE = "Goldens that `arenite verify --save` wrote."
_SAVED = archive_purpose("this model, or cases that `verify --save` wrote for it", _NOTE)


@dataclass(frozen=True, kw_only=True)
class FirstDifference:
    case: int
    node: int | None  # None, like the next two, for an output that no layer computes
    operator: str | None
    kernel: str | None
    tensor: str
    message: str
    known: str | None  # why the oracle differs here, if that is known
    node_label: str | None = field(repr=False, metadata=NOT_IN_JSON)
    tensor_label: str = field(repr=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True, kw_only=True)
class Verification(Result):
    model: str
    where: str
    board: str | None
    core: str
    against: str
    cases: int
    kernels: tuple[str, ...] = field(repr=False)  # by layer
    idle_kernels: tuple[str, ...]  # those of the user's that took no layer
    passed: bool
    difference: FirstDifference | None
    target: str = field(repr=False, metadata=NOT_IN_JSON)  # in words
    notes: tuple[str, ...] = field(repr=False, metadata=NOT_IN_JSON)
    program: Program = field(repr=False, compare=False, metadata=NOT_IN_JSON)


@taking(TargetFlags)
def verify(
    model: ModelLike,
    *,
    oracle: str | None = None,
    cases: int = 3,
    seed: int = 0,
    tolerance: float = 1e-4,
    save: StrPath | None = None,
    core: str | None = None,
    keep_inputs: bool = False,
    **flags: "Unpack[TargetFlags]",
) -> Verification:
    """Compares a target with the reference kernels or with another runtime, layer by layer.

    The keywords are the flags of `arenite verify`. A difference is a result, and no exception.
    """
    require_choice("oracle", oracle, ("tflite-micro", "litert"))
    require_within("cases", cases, 0, 10_000)
    require_within("seed", seed, 0, 2**32)
    require_within("tolerance", tolerance, 0, 1)
    setup = Setup.of({**flags, "core": core})
    options = compiler_options(flags, core or DEFAULT_CORE, keep_inputs)
    against, model = find_oracle(oracle)[0] if oracle else REFERENCE, loaded(model, flags)
    with about(model):
        graph, golden = model.graph, golden_of(model)
        if save:
            _require_room_to_save(Path(save), model, golden)
        checked = check(graph, options).require_accepted()
        options = with_dynamic_bytes(model, options)
        if oracle == "tflite-micro":
            require_declared_shapes(graph, checked)
        inputs = [*recorded_inputs(golden), *random_inputs(graph, cases, seed)]
        if not inputs:
            raise InputError("there is no case to run. Give --cases 1 or more.")

    difference, notes = None, []
    with open_target(setup) as target, about(model):
        program = compile_for(target, graph, options)
        credit, traces, sides = REFERENCE, reference_traces(graph, inputs, target), SIDES
        if oracle:
            theirs = _oracle_traces(oracle, model, checked, inputs, traces)
            # An oracle that is known to be off for this model gives way to the reference kernels.
            if known := first_known_difference(oracle, checked, traces, theirs, tolerance):
                difference = _described(graph, *known)
            else:
                credit, traces, sides = against, theirs, (oracle, "arenite")
        if save:
            _save(Path(save), model, inputs, traces, credit, tolerance)
        found = first_difference(target, program, inputs, traces, tolerance, sides)
        if not found:
            credit = "its recorded outputs"
            found, matched = compare_with_golden(target, golden, options)
            if golden.cases and not (found or difference):
                notes.append(f"Its outputs are the recorded ones in {matched} case(s).")
    if found:
        against, difference = credit, _described(graph, found)
    if not oracle:
        names = [k.name for k in own_references(graph, program.options) if k in program.kernels]
        notes += [f"arenite has no reference for {name}, so it was its own." for name in names]
    idle = tuple(kernel.name for kernel in options.own if kernel not in program.kernels)
    none_ran = bool(idle) and len(idle) == len(options.own)
    return Verification(
        model=str(model),
        where=target.where,
        board=target.board,
        core=target.core,
        against=against,
        cases=len(inputs),
        kernels=tuple(program.layer_variants),
        idle_kernels=idle,
        passed=not (difference or none_ran),
        difference=difference,
        target=str(target),
        notes=tuple(notes),
        program=program,
    )


def _oracle_traces(
    oracle: str, model: Model, checked: Graph, inputs: Inputs, ours: list[Trace]
) -> list[Trace]:
    try:
        theirs = oracle_traces(find_oracle(oracle)[1], model.content, model.graph, inputs, checked)
    except OracleError as error:
        obstacle = known_obstacle(oracle, checked, ours)
        raise InputError(
            f"the oracle cannot run it ({error}). {obstacle}Try the other, or leave out --oracle."
        ) from None
    # An oracle does not tell when a stateful layer has stopped an invoke.
    return [{t: v for t, v in a.items() if t in b} for a, b in zip(theirs, ours, strict=True)]


def _described(
    graph: Graph, found: Difference, known: KnownDifference | None = None
) -> FirstDifference:
    site = None if found.node is None else (0, found.node)
    return FirstDifference(
        case=found.case,
        node=found.graph.node_number(site) if site else None,
        operator=found.graph.nodes[site].operator if site else None,
        kernel=found.kernel,
        tensor=graph.tensors[found.tensor].name,
        message=found.message,
        known=str(known) if known else None,
        node_label=found.graph.node_label(site) if site else None,
        tensor_label=graph.label(found.tensor),
    )


def _saved_files(folder: Path, model: Model) -> tuple[Path, Path]:
    stem = Path(str(model)).stem
    return folder / f"{stem}.tflite", folder / f"{stem}.npz"


def _require_room_to_save(folder: Path, model: Model, golden: Golden) -> None:
    """Stops before the work starts if its result could not be saved."""
    copy, archive = _saved_files(folder, model)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--save needs a folder, and {folder} is a file.")
    is_beside = model.path and folder.resolve() == model.path.parent.resolve()
    if is_beside and (archive.exists() or golden.cases):
        raise InputError(
            f"--save would replace its goldens with {archive.name}. Name another folder."
        )
    require_replaceable(archive, _SAVED)
    if not (copy.is_file() and copy.read_bytes() == model.content):
        require_replaceable(copy, _SAVED)


def _save(
    folder: Path, model: Model, inputs: Inputs, traces: list[Trace], credit: str, tolerance: float
) -> None:
    """Saves what was expected, even if the target differs. A case that stopped early gets zeros."""
    graph, outputs = model.graph, model.graph.main.outputs
    zeros = {t: blank(graph.tensors[t].shape, graph.tensors[t].dtype) for t in outputs}
    cases = tuple(
        Case(f"case{n}", tuple(given), tuple(trace.get(t, zeros[t]) for t in outputs))
        for n, (given, trace) in enumerate(zip(inputs, traces, strict=True))
    )
    by_tensor = tolerances(graph, traces, tolerance)
    atols = [by_tensor.get(tensor, 0) for tensor in outputs]
    atol = max(atols, default=0)
    finer = {k: each for k, each in enumerate(atols) if each < atol}
    arrays = case_arrays(Golden(graph, cases, None, credit, atol, finer))
    copy, archive = _saved_files(folder, model)
    write_files({copy: model.content, archive: archive_bytes(arrays, _NOTE)}, _SAVED)
