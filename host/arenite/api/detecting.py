"""`arenite.evaluate`, for long recordings."""

import math
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from arenite.api.arguments import StrPath
from arenite.api.data_arguments import title_of
from arenite.api.loading import Model
from arenite.compiler.infer.check import check
from arenite.compiler.options import Options
from arenite.errors import InputError, about
from arenite.measure.evaluate.data.samples import Wanted
from arenite.measure.evaluate.evaluation import remembers
from arenite.measure.evaluate.events import curves, listening, placing, recordings
from arenite.measure.evaluate.events.detectors import choose_detectors, count_scores
from arenite.measure.evaluate.events.event_tables import Event, listed_events
from arenite.measure.evaluate.events.steps import BlockFeeder, Step
from arenite.measure.evaluate.feeding import Scaling
from arenite.measure.evaluate.tasks import Output, Question
from arenite.targets.compiling import compile_for
from arenite.targets.connect import open_target
from arenite.targets.setup import Setup

Events = StrPath | Iterable[float | Sequence[float | str]]
MOST_SECONDS = 86_400  # of smoothing, of a refractory time and of a tolerance


@dataclass(frozen=True)
class Search:
    """What the user has said of recordings and their events. None is a flag that is not given."""

    events: Events | None
    detect: tuple[str, ...]
    smoothing: float | None
    refractory: float | None
    tolerance: float | None
    keep_state: bool

    @property
    def is_given(self) -> bool:
        flags = self.events, self.smoothing, self.refractory, self.tolerance
        return bool(self.detect) or any(flag is not None for flag in flags)


def are_recordings(
    model: Model, source: Path | ArrayLike, wanted: Wanted, options: Options
) -> bool:
    """With no flag to say so: a sound, or data with no labels for a model that takes steps."""
    if recordings.is_sound_file(source):
        return True
    if len(model.graph.main.inputs) > 1 or not (options.hop or _has_state(model, options)):
        return False
    with about(model):
        step = Step.of(model.graph, options)
    with about(title_of(source)):
        return recordings.has_no_labels(source, step, wanted)


def judge_recordings(
    model: Model,
    source: Path | ArrayLike,
    search: Search,
    wanted: Wanted,
    asked: Question,
    scaling: Scaling,
    setup: Setup,
    options: Options,
    progress: Callable[..., Iterable[Any]] | None,
) -> dict[str, Any]:
    """The fields of an Evaluation."""
    graph, notes = model.graph, list[str]()
    path = source if isinstance(source, Path) else None
    title = title_of(source)
    with about(model):
        _require_steps(model, options)
        step, output = Step.of(graph, options), Output.of(graph, asked, 1)
        count = count_scores(output)

    table = _table_of(search.events)
    files = placing.tables_of_events(table, path) if table else []
    with about(title):
        found = recordings.open_recordings(source, step, wanted, notes, files)
    if table:
        events = placing.events_in(table, files, found.each[0].rate, wanted)
    else:
        events = _listed(search.events)
    if not events:
        notes.append("There are no events, so each detection is a false accept. See --events.")
    placed = placing.place(events, found.each, notes)
    with about(model):
        labels = {event.label for each in placed.values() for event in each}
        detectors = choose_detectors(count, labels, asked.classes, search.detect, notes)
    feeder = BlockFeeder(graph, graph.main.inputs[0], scaling, notes, found.medium)
    with about(title):
        tracks = listening.survey(found.each, step, feeder)
    for track in tracks:
        placing.require_within(placed[track.recording.name], track.recording, track.seconds)

    with open_target(setup) as target, tempfile.TemporaryFile() as file:
        with about(model):
            program = compile_for(target, graph, options)
            if not (options.hop or search.keep_state or remembers(graph, program)):
                raise InputError(
                    "its LSTM takes a whole sequence, which Keras starts from zero. If its state "
                    "is meant to last through a recording, give --keep-state."
                )
            target.install(program)
        listener = listening.Listener(target, output.position, file)
        steps, total = listening.inputs(tracks, step, feeder), sum(t.steps for t in tracks)
        interrupted = False
        try:
            for track, codes in progress(steps, total=total) if progress else steps:
                listener.hear(track, codes)
        except KeyboardInterrupt:
            interrupted, tracks = True, [track for track in tracks if track.steps_done]
            notes.append(f"It was interrupted, with {total:,} steps in all.")
        listener.flush()
        if interrupted and not listener.answers:
            raise KeyboardInterrupt
        rules = _rules(search, asked, step, tracks[0])
        with about(title):
            detection = curves.count_mistakes(listener, tracks, placed, detectors, rules, notes)
    return {
        "model": str(model),
        "samples": listener.answers,
        "worst": (),
        "saturated": feeder.spread.saturated if feeder.spread else 0.0,
        "arena_bytes": program.arena_bytes,
        "weights_bytes": len(program.data),
        "data": title,
        "left_out": found.left_out,
        "where": target.where,
        "board": target.board,
        "interrupted": interrupted,
        "notes": tuple(dict.fromkeys([*notes, *feeder.warnings()])),
        "against": None,
        "detection": detection,
        "passed": True,
        "target": str(target),
    }


def _has_state(model: Model, options: Options) -> bool:
    graph = check(model.graph, options).graph
    in_kernels = any(node.report.stateful for node in graph.nodes.values())
    return in_kernels or any(spec.variable for spec in graph.tensors)


def _require_steps(model: Model, options: Options) -> None:
    if (inputs := len(model.graph.main.inputs)) > 1:
        raise InputError(f"it has {inputs} inputs, and a recording feeds one.")
    if not (options.hop or _has_state(model, options)):
        shape = model.graph.tensors[model.graph.main.inputs[0]].shape
        raise InputError(
            f"it takes a whole window, of shape {list(shape)}. To slide that over a recording, say "
            "with --hop how far it moves at each step."
        )


def _table_of(events: Events | None) -> Path | None:
    return Path(events) if isinstance(events, str | PathLike) and str(events) != "none" else None


def _listed(events: Events | None) -> list[Event]:
    return [] if events is None or isinstance(events, str | PathLike) else listed_events(events)


def _rules(search: Search, asked: Question, step: Step, track: listening.Track) -> curves.Rules:
    """A model may see an event for as long as that is in its window."""
    window = track.step_seconds * step.extent / step.size if step.window else 0
    tolerance = max(curves.TOLERANCE, math.ceil(round(window * 10, 6)) / 10)
    return curves.Rules(
        asked.threshold,
        curves.SMOOTHING if search.smoothing is None else search.smoothing,
        curves.REFRACTORY if search.refractory is None else search.refractory,
        tolerance if search.tolerance is None else search.tolerance,
    )
