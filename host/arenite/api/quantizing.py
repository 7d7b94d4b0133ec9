"""`arenite.quantize`"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from arenite.api.arguments import (
    ModelFlags,
    StrPath,
    compiler_options,
    require_within,
    taking,
)
from arenite.api.data_arguments import (
    class_names_of,
    labels_of,
    numbers_of,
    require_data_flags,
    source_of,
    title_of,
)
from arenite.api.loading import ModelLike, load, with_usual_dynamic_bytes
from arenite.chips.cores import DEFAULT_CORE
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.compiler.program import Program
from arenite.deploy.budgets import compile_within, linked_code_bytes
from arenite.errors import InputError, InternalError, PrepareError, about, require_choice
from arenite.frontends.tflite.reader import parse_model
from arenite.frontends.tflite.writer import write_model
from arenite.ir.graph import Graph
from arenite.measure.evaluate.data.samples import Wanted
from arenite.measure.evaluate.evaluation import remembers
from arenite.measure.evaluate.feeding import Scaling, sample_shapes
from arenite.measure.evaluate.tasks import Output, Question
from arenite.measure.results import NOT_IN_JSON, Result
from arenite.outputs import require_replaceable, signed, write_file
from arenite.quantizer.calibration import Calibration
from arenite.quantizer.comparing import OutputError, compare
from arenite.quantizer.editing import compacted
from arenite.quantizer.samples import quietly
from arenite.quantizer.search import search
from arenite.quantizer.summary import End, Layer, WideTensor, ends, layers, wide_tensors
from arenite.targets.setup import strings

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DESCRIPTION = "Written by arenite quantize"
_PURPOSE = signed("a model that `arenite quantize` wrote", _DESCRIPTION.encode())


@dataclass(frozen=True)
class Sizes:
    file_bytes: int
    weights_bytes: int  # of the program
    arena_bytes: int


@dataclass(frozen=True, kw_only=True)
class Quantized(Result):
    model: str
    data: str
    file: str | None
    samples: int
    sqnr_db: float | None  # of the float outputs, on all the samples
    accuracy: float | None
    float_accuracy: float | None
    held_aside: int  # the samples on which the next two were measured
    held_aside_sqnr_db: float
    plain_sqnr_db: float  # with each tensor's minimum and maximum, and nothing fitted
    methods: tuple[str, ...]
    core: str
    before: Sizes
    after: Sizes
    flash_bytes: int | None  # of the program and the code, if there is a `max_flash`
    inputs: tuple[End, ...] = field(repr=False)
    outputs: tuple[End, ...] = field(repr=False)
    errors: tuple[OutputError, ...] = field(repr=False)
    layers: tuple[Layer, ...] = field(repr=False)
    wide_tensors: tuple[WideTensor, ...] = field(repr=False)
    notes: tuple[str, ...]
    content: bytes = field(repr=False, metadata=NOT_IN_JSON)  # of the .tflite file


@taking(ModelFlags)
def quantize(
    model: ModelLike,
    data: StrPath | ArrayLike,
    output_file: StrPath | None = None,
    *,
    weights: str = "int8",
    activations: str = "int8",
    max_flash: int | None = None,
    core: str = DEFAULT_CORE,
    labels: StrPath | ArrayLike | None = None,
    keep_state: bool = False,
    reset_state: bool = False,
    scale: float | Sequence[float] | None = None,
    offset: float | Sequence[float] | None = None,
    stored: bool = False,
    classes: StrPath | Sequence[str] | None = None,
    output: int | None = None,
    regression: bool = False,
    threshold: float | None = None,
    label_column: str | int | None = None,
    skip_column: str | Iterable[str | int] = (),
    column_order: str | None = None,
    sheet: str | None = None,
    fit: str | None = None,
    antialias: bool = False,
    sample_rate: float | None = None,
    progress: Callable[..., Iterable[Any]] | None = None,
    **flags: "Unpack[ModelFlags]",
) -> Quantized:
    """Makes an integer model from a float one, and from samples of its inputs.

    The result's `content` is the .tflite file, which is also written to `output_file` if that is
    given. `data`, `labels` and `progress` are as for `evaluate`, but labels are optional. The other
    keywords are the flags of `arenite quantize`.
    """
    require_choice("weights", weights, ("int8", "int4"))
    require_choice("activations", activations, ("int8", "int16"))
    require_data_flags(
        keep_state=keep_state,
        reset_state=reset_state,
        regression=regression,
        threshold=threshold,
        column_order=column_order,
        fit=fit,
    )
    require_within("sample_rate", sample_rate, 1, 1_000_000)
    options = with_usual_dynamic_bytes(compiler_options({"max_flash": max_flash}, core))
    progress, loaded = progress or quietly, load(model, **flags)
    if output_file is not None:
        require_replaceable(Path(output_file), _PURPOSE)
    graph, scaling = loaded.graph, Scaling(numbers_of(scale), numbers_of(offset), stored)
    asked = Question(output or 0, class_names_of(classes), threshold, regression)
    with about(loaded):
        _require_float(graph)
        before = compile_graph(graph, replace(options, max_flash=None))
        choices = Output.of(graph, asked, 1).choices

    source = source_of(data)
    title = title_of(source)
    wanted = Wanted(
        sample_shapes(graph),
        choices,
        input_names=tuple(map(graph.label, graph.main.inputs)),
        labels=labels_of(labels),
        label_column=None if label_column is None else str(label_column),
        skip_column=strings(skip_column),
        column_order=column_order,
        sheet=sheet,
        fit=fit,
        antialias=antialias,
        sample_rate=sample_rate,
    )
    with about(title):
        samples = Calibration(graph, source, wanted, scaling)
        samples.survey(progress)
    if remembers(graph, before) and not (keep_state or reset_state):
        keep_state = True
        samples.notes.append(
            "The model keeps state, so the samples were taken as one recording. If each stands "
            "alone, give --reset-state."
        )

    with about(loaded):
        outcome = search(
            graph,
            samples.inputs,
            count=samples.count,
            keep_state=keep_state,
            weights=weights,
            activations=activations,
            options=options,
            progress=progress,
        )
        content = write_model(compacted(outcome.graph), _DESCRIPTION)
    made = parse_model(content)
    after = _compiled(made, options, samples.notes)
    with about(title):
        compared = compare(made, samples, asked, keep_state, progress)
    result = Quantized(
        model=str(loaded),
        data=title,
        file=None if output_file is None else str(output_file),
        samples=samples.count,
        sqnr_db=compared.sqnr_db,
        float_accuracy=compared.float_accuracy,
        accuracy=compared.accuracy,
        held_aside=outcome.held_aside,
        held_aside_sqnr_db=outcome.db,
        plain_sqnr_db=outcome.plain_db,
        methods=outcome.recipe,
        core=core,
        before=_sizes(loaded.content, before),
        after=_sizes(content, after),
        flash_bytes=None if max_flash is None else len(after.data) + linked_code_bytes(after),
        inputs=ends(made, made.main.inputs),
        outputs=ends(made, made.main.outputs),
        errors=compared.outputs,
        layers=layers(made),
        wide_tensors=wide_tensors(outcome.design),
        notes=tuple(dict.fromkeys([*samples.dataset.notes, *samples.notes])),
        content=content,
    )
    if output_file is not None:
        write_file(Path(output_file), content, _PURPOSE)
    return result


def _require_float(graph: Graph) -> None:
    if not graph.main.inputs:
        raise InputError("it has no input to feed the samples to.")
    if any(signature.subgraph for signature in graph.signatures):
        raise InputError(
            "it has several signatures, and the samples can feed only one. Convert each alone."
        )
    for tensor, spec in enumerate(graph.tensors):
        if spec.dtype == "string":
            raise InputError(
                f"tensor {graph.label(tensor)} is text; `quantize` takes only numbers."
            )
        if spec.quantization and spec.quantization.scales and "int" in spec.dtype:
            raise InputError(
                f"it is already quantized: tensor {graph.label(tensor)} is {spec.dtype}. Give the "
                "float model that it was made from."
            )
    if not any(spec.dtype == "float32" for spec in graph.tensors):
        raise InputError("it has no float32 tensor, so there is nothing to quantize.")


def _compiled(made: Graph, options: Options, notes: list[str]) -> Program:
    """With the usual kernels, if those fit."""
    try:
        program = compile_graph(made, replace(options, max_flash=None))
    except PrepareError as error:
        raise InternalError(f"the quantized model is refused: {error}") from error
    if any((layer.weights, layer.activations) == ("int4", "int16") for layer in layers(made)):
        notes.append("TensorFlow Lite Micro has no layers with int4 weights and int16 activations.")
    limit = options.max_flash
    if limit is None or len(program.data) + linked_code_bytes(program) <= limit:
        return program
    notes.append(f"It fits only with slower kernels, so give `compile` --max-flash {limit} too.")
    return compile_within(made, options)


def _sizes(content: bytes, program: Program) -> Sizes:
    return Sizes(len(content), len(program.data), program.arena_bytes)
