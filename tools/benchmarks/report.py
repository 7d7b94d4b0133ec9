"""Writes the tables of docs/performance.md, and its plot."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from statistics import geometric_mean
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure

from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.measure.machine import MODEL_ROOM
from benchmarks import BASELINE, GROUPS, MLPERF, PAGE, other_peoples, write_sections
from benchmarks.record import BOARDS, Figures
from benchmarks.trace import Trace, trace

_GOALS = ("speed", None, "ram")
_BANDED = (*MLPERF[:3], "person_detect", "mcunet_vww", "yolo_fastest_face")
# The best published cycles that we know of, which were measured on an STM32L4R5.
_RECORDS = dict(zip(MLPERF, (5_210_000, 19_880_000, 10_720_000, 486_000), strict=True))
# Where the estimate could be checked on that chip, it was at least this share of the measured time.
_LEAST_SHARE_OF_MEASURED = 0.85
Pairs = dict[str, dict[str, tuple[int, int]]]  # by column and model: ours, and the other's


class _Job(NamedTuple):
    name: str
    core: str = "cortex-m4"
    kernels: str = "tuned"
    optimize: str | None = None
    single_bank: bool = True


def _trace(job: _Job) -> Trace:
    return trace(other_peoples(job.name), job.core, job.kernels, job.optimize, job.single_bank)


def _fastest(name: str, traces: Mapping[_Job, Trace]) -> str:
    found = traces[_Job(name, optimize="speed")]
    figures = (found.cycles, round(found.cycles / _LEAST_SHARE_OF_MEASURED, -3), _RECORDS[name])
    return f"| {name} | {' | '.join(f'{n:,.0f}' for n in (*figures, found.arena, found.flash))} |\n"


def _banks(name: str, traces: Mapping[_Job, Trace]) -> str:
    one, two = (traces[_Job(name, single_bank=single)].cycles for single in (True, False))
    return f"| {name} | {two:,} | {two / one - 1:+.0%} |\n"


def _plans(name: str, traces: Mapping[_Job, Trace]) -> str:
    found = [traces[_Job(name, optimize=goal)] for goal in _GOALS]
    cells = [f"{plan.arena - MODEL_ROOM:,}" for plan in found]
    for column in (0, 2):
        cells[column] += f" ({found[column].cycles / found[1].cycles - 1:+.1%})"
    streamed = compile_graph(other_peoples(name).graph, Options(optimize="ram", stream_input=True))
    return f"| {name} | {' | '.join(cells)} | {streamed.arena_bytes:,} |\n"


def _table(columns: Pairs, other: str = "Baseline") -> str:
    def row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    text = row(["", *(title for name in columns for title in (name, other, "Gain"))])
    text += "|---|" + "--:|" * 3 * len(columns) + "\n"
    for model in next(iter(columns.values())):
        pairs = (column[model] for column in columns.values())
        text += row([model, *(f"{a:,} | {b:,} | {b / a:.2f}x" for a, b in pairs)])
    means = (geometric_mean(b / a for a, b in column.values()) for column in columns.values())
    return text + row(["Geometric mean", *(f"| | **{mean:.2f}x**" for mean in means)])


def _plot(panels: Pairs) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "arenite", "font.size": 9})
    figure = Figure((9, 3.5), layout="tight")
    axes = figure.subplots(1, len(panels), sharey=True)
    for axis, (title, pairs) in zip(axes, panels.items(), strict=True):
        gains = [theirs / ours for ours, theirs in pairs.values()]
        axis.bar_label(axis.barh(list(pairs), gains, color="#2f7ed8"), fmt="%.1fx", padding=3)
        axis.axvline(1, color="#333333", linewidth=1, linestyle=":")
        axis.set(title=title, xlim=(0, 1.2 * max(gains)), xticks=[1], xticklabels=["baseline"])
        axis.spines[["top", "right"]].set_visible(False)
    axes[0].invert_yaxis()
    figure.suptitle(
        "Cortex-M4 with five wait states: times less than TensorFlow Lite Micro with CMSIS-NN"
    )
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


def write(counted: Figures) -> None:
    wanted = [_Job(n, "rv32imac", kernels) for kernels in ("reference", "tuned") for n in MLPERF]
    wanted += [_Job(name) for name in BASELINE]
    wanted += [_Job(name, optimize=goal) for name in _BANDED for goal in _GOALS]
    wanted += [_Job(name, optimize="speed") for name in MLPERF]
    wanted += [_Job(name, single_bank=False) for name in MLPERF]
    jobs = list(dict.fromkeys(wanted))
    with ProcessPoolExecutor() as pool:
        traces = dict(zip(jobs, pool.map(_trace, jobs), strict=True))
    plans = "".join(_plans(name, traces) for name in _BANDED)
    fastest = "".join(_fastest(name, traces) for name in MLPERF)
    banks = "".join(_banks(name, traces) for name in MLPERF)

    def m4(names: Sequence[str], *titles: str) -> Pairs:
        def pair(name: str, key: str) -> tuple[int, int]:
            found = traces[_Job(name)]
            instant = key == "cycles" and name in GROUPS["operators"]
            ours = found.costs.total() if instant else getattr(found, key)
            return ours, BASELINE[name][key]

        return {title: {name: pair(name, title.lower()) for name in names} for title in titles}

    def rv32(name: str, kernels: str) -> int:
        return traces[_Job(name, "rv32imac", kernels)].costs.total()

    stack = max(found.stack for job, found in traces.items() if job.core == "cortex-m4")
    cores = {
        core: {n: (counted[f"{core} {n}"]["instructions"], BASELINE[n][core]) for n in MLPERF}
        for core in BOARDS
        if core in BASELINE[MLPERF[0]]
    }
    pad = max(traces[job].code for job in jobs if job.name.startswith("pad_"))
    sections = {
        **{group: _table(m4(list(names), "Cycles", "Arena")) for group, names in GROUPS.items()},
        "flash": _table(m4(MLPERF, "Code", "Flash"))
        + f"\nA PAD-only model needs {pad:,} bytes of code. No model on this page takes more than "
        f"{stack} bytes of stack.\n",
        "speed": "|  | Cycles | Allowing for error | Record | Arena | Flash |\n"
        f"|---|--:|--:|--:|--:|--:|\n{fastest}",
        "plans": f"|  | Speed | Default | RAM | Row by row |\n|---|--:|--:|--:|--:|\n{plans}",
        "banks": f"|  | Cycles with two banks | Against one |\n|---|--:|--:|\n{banks}",
        "cores": _table(cores),
        "rv32": _table(
            {"rv32imac": {n: (rv32(n, "tuned"), rv32(n, "reference")) for n in MLPERF}}, "Reference"
        ),
    }
    write_sections(sections)
    _plot(m4([*MLPERF, *GROUPS["others"]], "Cycles", "Arena") | m4(MLPERF, "Code"))
