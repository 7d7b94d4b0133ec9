"""Golden cases: the recorded answers that lie beside a model. docs/formats.md has the formats."""

import glob
import hashlib
import math
import re
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from arenite.arrays import Array, convert
from arenite.errors import InputError, about
from arenite.formats.npy import archive_bytes, archive_purpose, read_archive
from arenite.formats.versions import require_known_version
from arenite.frontends import c_array
from arenite.frontends.open_shapes import ShapedGraph, require_shapes
from arenite.frontends.reading import SUFFIXES, read_graph
from arenite.frontends.tflite.writer import write_model
from arenite.ir.graph import ELEMENT_BYTES, Graph, TensorSpec
from arenite.native import STATUS_NAMES
from arenite.outputs import Purpose, write_files
from arenite.testing.csv_values import read_values

VERSION = 1
_USUAL_ATOL = 1e-5
_MOST_ERROR = 1e-4  # of the largest value, which allows amply for float32's rounding
_RECORDED = "Goldens that arenite recorded for the model with the SHA-256"
_WAY_OUT = "Name another folder, or delete that file first."
_CSV_NAME = re.compile(r"(.+)_golden_[a-z]+\d*\.csv", re.I)
_CASE_KEY = re.compile(r"case(\d{1,9})/(?:input|output)\d+")


@dataclass(frozen=True)
class Case:
    name: str
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]


@dataclass(frozen=True)
class Golden:
    """A model with its cases, or with the name of the refusal that it must get."""

    graph: Graph
    cases: tuple[Case, ...] = ()
    refusal: str | None = None
    oracle: str = ""
    atol: float | None = None
    output_atols: Mapping[int, float] = field(default_factory=dict)  # in place of it, for some

    @cached_property
    def tolerances(self) -> list[float]:
        """For each output: how far a real value may be from a case's."""
        stored = (self.output_atols.get(k, self.atol) for k in range(len(self.graph.main.outputs)))
        return [
            default_atol(case.outputs[k] for case in self.cases) if atol is None else atol
            for k, atol in enumerate(stored)
        ]


def largest(arrays: Iterable[Array]) -> float:
    """The greatest finite magnitude in those that are real or complex."""
    inexact = (values for values in arrays if values.dtype.kind in "fc")
    return max((float(np.abs(v[np.isfinite(v)]).max(initial=0)) for v in inexact), default=0)


def default_atol(expected: Iterable[Array]) -> float:
    """It shrinks with tiny values, which would otherwise match any others."""
    return min(_USUAL_ATOL, _MOST_ERROR * largest(expected))


def beside(path: Path, *suffixes: str) -> Path | None:
    """The file with this one's stem and the first of these suffixes, in any letter case."""
    if path.with_suffix(suffixes[0]).exists():
        return path.with_suffix(suffixes[0])
    found = {
        file.suffix.lower(): file
        for file in path.parent.glob(f"{glob.escape(path.stem)}.*")
        if file.stem == path.stem
    }
    return next((found[suffix] for suffix in suffixes if suffix in found), None)


def model_for(path: Path) -> Path | None:
    """The model that a file in a folder of goldens is or belongs to, whether or not that exists."""
    suffix, csv = path.suffix.lower(), _CSV_NAME.fullmatch(path.name)
    if path.name.startswith(".") or not (csv or suffix in (*SUFFIXES, ".npz")):
        return None
    if suffix in SUFFIXES:  # goldens belong to a converted model, if that lies beside its source
        return None if suffix == ".onnx" and beside(path, ".tflite", *c_array.SUFFIXES) else path
    named = path.with_name(f"{csv[1] if csv else path.stem}.tflite")
    found = beside(named, ".tflite", *c_array.SUFFIXES, ".onnx")
    return found or (named if csv or _has_cases(path) else None)


def _has_cases(archive: Path) -> bool:
    """Other .npz files, such as data sets, may lie among goldens."""
    try:
        with zipfile.ZipFile(archive) as opened:
            return any(name.startswith(("case", "refusal")) for name in opened.namelist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return True


def read_golden(model: Path) -> Golden:
    golden = golden_beside(model, read_graph(model))
    require_shapes(golden.graph)
    return golden


def golden_beside(model: Path | None, graph: Graph) -> Golden:
    """A model with no file, or with nothing beside that, gives a Golden with no cases."""
    if model is None:
        return Golden(graph)
    if archive := beside(model, ".npz"):
        golden = _read_npz(archive, graph)
    else:
        golden = Golden(graph, _read_csv_case(model, graph))
    return _imported(golden, graph) if isinstance(graph, ShapedGraph) else golden


def _imported(golden: Golden, graph: ShapedGraph) -> Golden:
    """The cases get the graph's order of axes, and the first settles any lengths that are open."""

    def moved(tensors: Iterable[int], arrays: Iterable[Array]) -> tuple[Array, ...]:
        return tuple(
            np.moveaxis(values, 1, -1).copy() if t in graph.moved and values.ndim > 2 else values
            for t, values in zip(tensors, arrays, strict=True)
        )

    main = graph.main
    cases = tuple(
        Case(case.name, moved(main.inputs, case.inputs), moved(main.outputs, case.outputs))
        for case in golden.cases
    )
    if cases and graph.open_axes:
        shapes = dict(enumerate(values.shape for values in cases[0].inputs))
        return replace(golden, graph=graph.resized(shapes), cases=cases)
    return replace(golden, cases=cases)


def write_golden(path: Path, golden: Golden, model: bytes | None = None) -> None:
    """Replaces only a model and cases that this wrote. `model` is the graph's own file, if any."""
    model = write_model(golden.graph) if model is None else model
    cases = path.with_suffix(".npz")

    def note(content: bytes) -> str:
        return f"{_RECORDED} {hashlib.sha256(content).hexdigest()}"

    def wrote(file: Path) -> bool:
        expected = _RECORDED if file == cases else note(file.read_bytes())
        return cases.is_file() and archive_purpose("", expected).wrote(cases)

    files = {path: model, cases: archive_bytes(case_arrays(golden), note(model))}
    write_files(files, Purpose("a golden that `record_goldens` recorded", wrote, _WAY_OUT))


def case_arrays(golden: Golden) -> dict[str, Any]:
    """What the .npz file beside its model holds."""
    arrays: dict[str, Any] = {"version": VERSION, "oracle": golden.oracle}
    if golden.atol is not None:
        arrays["atol"] = golden.atol
    arrays |= {f"atol{k}": atol for k, atol in golden.output_atols.items()}
    if golden.refusal:
        arrays["refusal"] = golden.refusal
    for number, case in enumerate(golden.cases):
        for side, tensors in (("input", case.inputs), ("output", case.outputs)):
            arrays |= {f"case{number}/{side}{k}": _storable(v) for k, v in enumerate(tensors)}
    return arrays


def _storable(values: Array) -> Array:
    if values.dtype != object:
        return values
    if any(item.endswith(b"\0") for item in values.flat):
        raise InputError("a string ends in NUL, which a .npz file cannot hold.")
    return values.astype("S")


def _scalar(arrays: Mapping[str, Array], key: str, kinds: str, default: Any) -> Any:
    if key not in arrays:
        return default
    if arrays[key].size != 1 or arrays[key].dtype.kind not in kinds:
        wanted = "string" if "U" in kinds else "number"
        raise InputError(
            f"has {key} = {arrays[key].ravel()[:9].tolist()!r:.40}; it needs one {wanted}."
        )
    value = arrays[key].item()
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _atol(arrays: Mapping[str, Array], key: str) -> float:
    atol = float(_scalar(arrays, key, "iuf", None))
    if not 0 <= atol < math.inf:
        raise InputError(f"has {key} = {atol:g}; it needs a finite number, 0 or more.")
    return atol


def _read_npz(archive: Path, graph: Graph) -> Golden:
    with about(archive.name, " "):
        arrays = read_archive(archive)
        version = _scalar(arrays, "version", "iu", VERSION)
    require_known_version(archive.name, version, VERSION)
    with about(archive.name, " "):
        return _from_arrays(graph, arrays)


def _from_arrays(graph: Graph, arrays: Mapping[str, Array]) -> Golden:
    atol = _atol(arrays, "atol") if "atol" in arrays else None
    outputs = range(len(graph.main.outputs))
    output_atols = {k: _atol(arrays, f"atol{k}") for k in outputs if f"atol{k}" in arrays}
    refusal = _scalar(arrays, "refusal", "SU", None)
    if refusal is not None and (refusal == "ok" or refusal not in STATUS_NAMES.values()):
        raise InputError(
            f"expects the refusal {refusal!r}, which does not exist. "
            "Use the `status` of a PrepareError, such as 'negative_padding'."
        )

    numbers = sorted({int(m[1]) for key in arrays if (m := _CASE_KEY.fullmatch(key))})
    sides = {"input": graph.main.inputs, "output": graph.main.outputs}
    unused = {key for key in arrays if key.lower().startswith("case")}

    def side(number: int, kind: str) -> tuple[Array, ...]:
        keys = [f"case{number}/{kind}{k}" for k in range(len(sides[kind]))]
        unused.difference_update(keys)
        specs = [graph.tensors[tensor] for tensor in sides[kind]]
        return tuple(_tensor(arrays, key, spec) for key, spec in zip(keys, specs, strict=True))

    cases = tuple(Case(f"case{n}", side(n, "input"), side(n, "output")) for n in numbers)
    if unused:
        raise InputError(
            f"has the key {min(unused)!r}, which matches nothing. Keys are caseN/inputK and "
            f"caseN/outputK, and the model has {len(sides['input'])} input(s) and "
            f"{len(sides['output'])} output(s)."
        )
    if cases and refusal:
        raise InputError("has cases and also expects a refusal. Keep one or the other.")
    return Golden(graph, cases, refusal, _scalar(arrays, "oracle", "SU", ""), atol, output_atols)


def _tensor(arrays: Mapping[str, Array], key: str, spec: TensorSpec) -> Array:
    if key not in arrays:
        raise InputError(f"lacks {key}. Each case needs every input and output of the model.")
    if spec.dtype not in (*ELEMENT_BYTES, "string"):
        return arrays[key]
    try:
        return convert(arrays[key], spec.dtype)
    except ValueError as error:
        raise InputError(f"has a {key} that does not suit its tensor: {error}.") from None


def _read_csv_case(model: Path, graph: Graph) -> tuple[Case, ...]:
    files = sorted(model.parent.glob(f"{glob.escape(model.stem)}_*.[cC][sS][vV]"))

    def read(role: str, tensor: int) -> Array:
        spec, start = graph.tensors[tensor], f"{model.stem}_{role}_"
        names = [f"{start}{spec.dtype}.csv", f"{start}{spec.dtype.removesuffix('32')}.csv"]
        found = [file for file in files if file.name.lower() in map(str.lower, names)]
        if not found or spec.dtype not in ELEMENT_BYTES:
            raise InputError(
                f"tensor {graph.label(tensor)} is {spec.dtype}, and has no {names[0]} beside the "
                "model that can be used. Add that file, or use a .npz."
            )
        if isinstance(graph, ShapedGraph) and tensor in graph.moved:  # as the file has its axes
            spec = replace(spec, shape=(spec.shape[0], spec.shape[-1], *spec.shape[1:-1]))
        return read_values(found[0], spec)

    starts = tuple(f"{model.stem}_{role}_".lower() for role in ("golden", "input0"))
    if not any(file.name.lower().startswith(starts) for file in files):
        return ()
    if len(graph.main.outputs) != 1:
        raise InputError(
            f"the model has {len(graph.main.outputs)} outputs, and CSV goldens hold 1. Use a .npz."
        )
    inputs = tuple(read(f"input{k}", tensor) for k, tensor in enumerate(graph.main.inputs))
    return (Case("case0", inputs, (read("golden", graph.main.outputs[0]),)),)
