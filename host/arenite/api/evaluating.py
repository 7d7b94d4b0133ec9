"""`arenite.evaluate`"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from arenite.api.arguments import (
    StrPath,
    TargetFlags,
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
from arenite.api.detecting import MOST_SECONDS, Events, Search, are_recordings, judge_recordings
from arenite.api.loading import Model, ModelLike, load_each, with_usual_dynamic_bytes
from arenite.compiler.infer.check import check
from arenite.compiler.options import DEFAULTS, Options
from arenite.compiler.program import Program
from arenite.errors import InputError, about
from arenite.ir.graph import Graph
from arenite.measure.evaluate.data.opening import open_dataset
from arenite.measure.evaluate.data.samples import Wanted
from arenite.measure.evaluate.evaluation import (
    Candidate,
    Comparison,
    Example,
    pair_inputs,
    remembers,
    score,
    survey,
)
from arenite.measure.evaluate.events.curves import Detection
from arenite.measure.evaluate.feeding import Scaling, batch_of, feeders_for, sample_shapes
from arenite.measure.evaluate.layer_errors import LayerError, LayerErrors
from arenite.measure.evaluate.scores import AnomalyScores, ClassFigures, Errors, ErrorScores, Miss
from arenite.measure.evaluate.tasks import Output, Question, Task, task_for
from arenite.measure.results import NOT_IN_JSON, Result
from arenite.reports.detection_page import detection_page
from arenite.reports.evaluation_page import evaluation_page
from arenite.targets.base import Target
from arenite.targets.compiling import compile_for
from arenite.targets.connect import open_target
from arenite.targets.host import HostTarget
from arenite.targets.setup import Setup, strings

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, kw_only=True)
class Figures:
    """How right one model is. A figure that its task does not have is None."""

    model: str
    samples: int
    accuracy: float | None = None
    auc: float | None = None
    classes: tuple[ClassFigures, ...] | None = field(default=None, repr=False)
    confusion: tuple[tuple[int, ...], ...] | None = field(default=None, repr=False)
    errors: Errors | None = None
    worst: tuple[Miss, ...] = field(repr=False)
    saturated: float  # the share of the input's values
    arena_bytes: int
    weights_bytes: int


@dataclass(frozen=True, kw_only=True)
class Against(Figures):
    """The second model's figures, and how its answers differ from the first's."""

    disagreements: int | None
    largest_difference: float
    examples: tuple[Example, ...] = field(repr=False)
    layers: tuple[LayerError, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Evaluation(Figures, Result):
    data: str
    left_out: int  # files
    where: str
    board: str | None
    interrupted: bool
    notes: tuple[str, ...]
    against: Against | None
    detection: Detection | None = None  # for long recordings, whose `samples` are the answers
    target: str = field(repr=False, metadata=NOT_IN_JSON)  # in words
    passed: bool = field(repr=False, metadata=NOT_IN_JSON)  # whether it reaches `min_accuracy`

    def to_html(self) -> str:
        """The page that --html writes."""
        if self.detection:
            return detection_page(self.to_dict(), self.detection, self.target)
        return evaluation_page(self.to_dict(), [miss.inputs[0] for miss in self.worst], self.target)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the figures of the samples before it."""

    def __init__(self, result: Evaluation) -> None:
        self.result = result


@taking(TargetFlags)
def evaluate(
    model: ModelLike,
    data: StrPath | ArrayLike,
    labels: StrPath | ArrayLike | None = None,
    *,
    against: ModelLike | None = None,
    min_accuracy: float | None = None,
    events: Events | None = None,
    detect: str | Iterable[str | int] = (),
    smoothing: float | None = None,
    refractory: float | None = None,
    tolerance: float | None = None,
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
    **flags: "Unpack[TargetFlags]",
) -> Evaluation:
    """Measures a model's accuracy on labelled data, and compares it with another's.

    `data` and `labels` are paths, or arrays whose first axis counts the samples. For a model with
    several inputs, `data` is a list with an array for each. `progress` is a function such as
    `tqdm`. The other keywords are the flags of `arenite evaluate`.

    `data` may also be long recordings, in which the model is to find events. `events` is then a
    path, or a list of times in seconds or of tuples (start, end) or (start, end, label).
    """
    require_data_flags(
        keep_state=keep_state,
        reset_state=reset_state,
        regression=regression,
        threshold=threshold,
        column_order=column_order,
        fit=fit,
    )
    require_within("min_accuracy", min_accuracy, 0, 1)
    for name, seconds in (
        ("smoothing", smoothing),
        ("refractory", refractory),
        ("tolerance", tolerance),
    ):
        require_within(name, seconds, 0, MOST_SECONDS)
    if sample_rate is not None and not 0 < sample_rate <= 1_000_000:
        raise InputError(f"sample_rate is {sample_rate}; it needs over 0, and up to 1,000,000.")
    setup, options = Setup.of(flags), with_usual_dynamic_bytes(compiler_options(flags))
    asked = Question(output, class_names_of(classes), threshold, regression)
    scaling = Scaling(numbers_of(scale), numbers_of(offset), stored)
    models = load_each([each for each in (model, against) if each is not None], flags)
    for each in models:
        _require_suitable(each, options, asked)
    graph = models[0].graph
    source = source_of(data)
    title = title_of(source)

    with about(title):
        wanted = Wanted(
            sample_shapes(graph),
            Output.of(graph, asked, batch_of(graph, None)).choices,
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
    names = [name.strip() for each in strings(detect) for name in each.split(",")]
    search = Search(
        events, tuple(filter(None, names)), smoothing, refractory, tolerance, keep_state
    )
    if search.is_given or are_recordings(models[0], source, wanted, options):
        _refuse_with_recordings(
            title,
            labels=labels is not None,
            against=against is not None,
            min_accuracy=min_accuracy is not None,
            reset_state=reset_state,
            regression=regression,
            fit=fit,
        )
        fields = judge_recordings(
            models[0], source, search, wanted, asked, scaling, setup, options, progress
        )
        return _unless_interrupted(Evaluation(**fields))
    require_within("sample_rate", sample_rate, 1, 1_000_000)
    result = _judge_samples(
        models,
        source,
        wanted,
        asked,
        scaling,
        setup,
        options,
        progress,
        min_accuracy=min_accuracy,
        keep_state=keep_state,
        reset_state=reset_state,
    )
    return _unless_interrupted(result)


def _judge_samples(
    models: list[Model],
    source: Path | ArrayLike,
    wanted: Wanted,
    asked: Question,
    scaling: Scaling,
    setup: Setup,
    options: Options,
    progress: Callable[..., Iterable[Any]] | None,
    *,
    min_accuracy: float | None,
    keep_state: bool,
    reset_state: bool,
) -> Evaluation:
    """Scores the first model on labelled samples, and compares any second one with it."""
    title, notes = title_of(source), list[str]()
    with about(title):
        dataset = open_dataset(source, wanted)
        first = next(dataset.samples(), None)
    feeders, tasks = [], []
    for each in models:
        with about(each):
            batch = batch_of(each.graph, first)
            feeders.append(feeders_for(each.graph, scaling, notes, dataset.medium, batch))
    with about(models[-1]):
        pairings = pair_inputs(feeders[0], feeders[1], notes) if len(models) > 1 else []
    with about(title):
        found = survey(dataset, feeders[0], pairings)
    for each in models:
        with about(each):
            tasks.append(task_for(each.graph, batch_of(each.graph, first), found, asked, notes))
    if min_accuracy is not None:
        _require_classes(tasks[0], title)
    if len(models) > 1:
        _require_same_task(models, tasks, asked)

    def install(k: int, target: Target, options: Options) -> Candidate:
        with about(models[k]):
            program = compile_for(target, models[k].graph, options)
            if not (keep_state or reset_state):
                notes.extend(_state_notes(models[k].graph, program))
            target.install(program)
        return Candidate(target, feeders[k], tasks[k], keep_state)

    with open_target(setup) as target:
        ours, comparison = install(0, target, options), None
        if len(models) > 1:
            host = HostTarget(target.core)
            host.options = target.options
            layers = LayerErrors(models[0].graph, models[1].graph, target.options, found.count)
            comparison = Comparison(install(1, host, DEFAULTS), layers, pairings)
        samples, interrupted = dataset.samples(), False
        with about(title):
            try:
                for sample in progress(samples, total=found.count) if progress else samples:
                    score(sample, ours, comparison)
            except KeyboardInterrupt:
                interrupted = True
    for each, task in zip(models, tasks, strict=True):
        with about(each):
            task.require_consistent()

    figures = ours.figures()
    notes += [warning for each in feeders for feeder in each for warning in feeder.warnings()]
    if interrupted:
        notes.append(f"It was interrupted, with {found.count:,} samples in all.")
    elif unanswered := found.count - figures["samples"]:
        waited = f"waited for more input on {unanswered:,} of the {found.count:,} samples"
        if not figures["samples"]:
            raise InputError(f"{models[0]}: it {waited}. Give a longer recording.")
        notes.append(f"The model {waited}, which were not scored.")
    return Evaluation(
        model=str(models[0]),
        **figures,
        data=title,
        left_out=dataset.left_out,
        where=target.where,
        board=target.board,
        interrupted=interrupted,
        notes=tuple(dict.fromkeys([*dataset.notes, *notes])),
        against=Against(model=str(models[1]), **comparison.figures()) if comparison else None,
        target=str(target),
        passed=min_accuracy is None or (figures["accuracy"] or 0) >= min_accuracy,
    )


def _unless_interrupted(result: Evaluation) -> Evaluation:
    if result.interrupted:
        raise Interrupted(result)
    return result


def _refuse_with_recordings(data: str, **flags: object) -> None:
    if given := [name for name, value in flags.items() if value]:
        raise InputError(
            f"--{given[0].replace('_', '-')} is for labelled samples, and {data} is taken as long "
            "recordings. Leave it out. The times of their events go in --events."
        )


def _require_suitable(model: Model, options: Options, asked: Question) -> None:
    with about(model):
        check(graph := model.graph, options).require_accepted()
        if not graph.main.inputs:
            raise InputError("it has no input to feed the samples to.")
        if any(graph.tensors[tensor].dtype == "string" for tensor in graph.main.inputs):
            raise InputError("its input is text, and `evaluate` feeds numbers.")
        Output.of(graph, asked, 1)


def _require_classes(task: Task, data: str) -> None:
    if isinstance(task.scores, ErrorScores):
        raise InputError(
            f"--min-accuracy needs classes, and {data} has the labels of a regression."
        )
    if isinstance(task.scores, AnomalyScores):
        raise InputError("--min-accuracy needs a --threshold for an autoencoder's error.")


def _require_same_task(models: list[Model], tasks: list[Task], asked: Question) -> None:
    if type(tasks[0].scores) is not type(tasks[1].scores):
        raise InputError(
            f"only one of {models[0]} and {models[1]} gives classes for these labels. "
            "--against needs a model for the same task, or a --threshold for both."
        )
    ours, theirs = (Output.of(models[k].graph, asked, tasks[k].batch).dims for k in (0, 1))
    if theirs != ours and not (tasks[0].rebuilds and tasks[1].rebuilds):
        raise InputError(
            f"{models[1]} has an output of shape {list(theirs)}, and {models[0]} one of "
            f"{list(ours)}. --against needs a model for the same task."
        )


def _state_notes(graph: Graph, program: Program) -> list[str]:
    """For a user who has not said what to do with the model's state."""
    if remembers(graph, program):
        raise InputError(
            "it keeps state from one invoke to the next. Give --keep-state if the samples "
            "are one continuous recording, or --reset-state if each stands alone."
        )
    if any(tensor.variable for tensor in graph.tensors):
        return ["The state was reset before each sample. To keep it, give --keep-state."]
    return []
