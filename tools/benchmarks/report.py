"""Writes the tables of docs/performance.md, and its plot."""

import re
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

import matplotlib
import tomllib
from matplotlib.figure import Figure

from arenite.compiler.program import Options, compile_graph
from arenite.formats.tflite_reader import read_model
from benchmarks import GOLDENS, HERE, MLPERF, ROOT, scaling
from benchmarks.record import BOARDS, Figures
from benchmarks.trace import Trace, trace

PAGE = ROOT / "docs/performance.md"
_BANDED = (*MLPERF[:3], "person_detect", "mcunet_vww", "yolo_fastest_face")
# The best published cycles that we know of, which were measured on an STM32L4R5.
_RECORDS = dict(zip(MLPERF, (5_210_000, 19_880_000, 10_720_000, 486_000), strict=True))
_KINDNESS = (
    0.85  # the least that the estimate was of a time on that chip, where it could be checked
)
Pairs = dict[str, dict[str, tuple[int, int]]]  # by column and model: ours, and the other's


def _find(name: str) -> Path:
    return min(GOLDENS.glob(f"*/{name}.tflite"))


def _trace(job: tuple[str, str, str]) -> Trace:
    name, core, kernels = job
    model = _find(name)
    return trace(model, core, kernels)


def _fastest(name: str) -> str:
    model = _find(name)
    found = trace(model, "cortex-m4", optimize="speed")
    figures = (found.cycles, round(found.cycles / _KINDNESS, -3), _RECORDS[name])
    return f"| {name} | {' | '.join(f'{n:,.0f}' for n in (*figures, found.arena, found.flash))} |\n"


def _plans(name: str) -> str:
    model = _find(name)
    graph, goals = read_model(model), ("speed", None, "ram")
    cycles = [trace(model, "cortex-m4", optimize=goal).cycles for goal in goals]
    plans = [
        *(Options(optimize=goal) for goal in goals),
        Options(optimize="ram", stream_input=True),
    ]
    cells = [f"{compile_graph(graph, options).arena_bytes:,}" for options in plans]
    for column in (0, 2):
        cells[column] += f" ({cycles[column] / cycles[1] - 1:+.1%})"
    return f"| {name} | {' | '.join(cells)} |\n"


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
    groups = tomllib.loads((HERE / "baseline.toml").read_text("utf-8"))
    baseline = {name: figures for group in groups.values() for name, figures in group.items()}
    jobs = [(name, "rv32imac", kernels) for kernels in ("reference", "tuned") for name in MLPERF]
    jobs += [(name, "cortex-m4", "tuned") for name in baseline]
    with ProcessPoolExecutor() as pool:
        traces = dict(zip(jobs, pool.map(_trace, jobs), strict=True))
        plans = "".join(pool.map(_plans, _BANDED))
        fastest = "".join(pool.map(_fastest, MLPERF))

    def m4(names: Sequence[str], *titles: str) -> Pairs:
        def pair(name: str, key: str) -> tuple[int, int]:
            found = traces[name, "cortex-m4", "tuned"]
            instant = key == "cycles" and name in groups["operators"]
            ours = found.costs.total() if instant else getattr(found, key)
            return ours, baseline[name][key]

        return {title: {name: pair(name, title.lower()) for name in names} for title in titles}

    def rv32(name: str, kernels: str) -> int:
        return traces[name, "rv32imac", kernels].costs.total()

    stack = max(found.stack for (_, core, _), found in traces.items() if core == "cortex-m4")
    cores = {
        core: {n: (counted[f"{core} {n}"]["instructions"], baseline[n][core]) for n in MLPERF}
        for core in BOARDS
        if core in baseline[MLPERF[0]]
    }
    pad = max(traces[job].code for job in jobs if job[0].startswith("pad_"))
    sections = {
        **{group: _table(m4(list(names), "Cycles", "Arena")) for group, names in groups.items()},
        "flash": _table(m4(MLPERF, "Code", "Flash"))
        + f"\nA PAD-only model needs {pad:,} bytes of code. No model on this page takes more than "
        f"{stack} bytes of stack.\n",
        "speed": "|  | Cycles | Allowing for error | Record | Arena | Flash |\n"
        f"|---|--:|--:|--:|--:|--:|\n{fastest}",
        "plans": f"|  | Speed | Default | RAM | Streamed |\n|---|--:|--:|--:|--:|\n{plans}",
        "scaling": scaling.table(),
        "cores": _table(cores),
        "rv32": _table(
            {"rv32imac": {n: (rv32(n, "tuned"), rv32(n, "reference")) for n in MLPERF}}, "Reference"
        ),
    }
    page = PAGE.read_text("utf-8")
    for name, text in sections.items():
        print(text)
        page = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{text}\g<2>", page)
    PAGE.write_text(page, "utf-8")
    _plot(m4([*MLPERF, *groups["others"]], "Cycles", "Arena") | m4(MLPERF, "Code"))
