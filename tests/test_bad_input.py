"""Whatever a file holds, a command ends soon, with exit code 2 and a message that names it."""

import io
import json
import resource
import signal
import struct
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import cases
import numpy as np
import pytest
from support import ARENITE, SHAPES, run, wait_for
from support.boards import board_flags
from support.models import pad_golden, save

from arenite import InputError, SubgraphBuilder, limits
from arenite.compiler.infer import check
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.frontends.tflite.flatbuffer import Flatbuffer
from arenite.frontends.tflite.reader import parse_model
from arenite.frontends.tflite.writer import write_model
from arenite.ir.graph import Graph, Node, Subgraph, TensorSpec


def capped(*arguments):
    """With 1 GiB of address space."""
    return run(
        *ARENITE,
        *arguments,
        code=2,
        env={"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )


def chain(shape, count=1, operator="RELU", outputs=None):
    tensors = tuple(TensorSpec(f"t{i}", "float32", shape) for i in range(count + 1))
    nodes = tuple(Node(operator, (i,), (i + 1,)) for i in range(count))
    return write_model(Graph(tensors, (Subgraph(nodes, (0,), outputs or (count,)),)))


def vast_convolution():
    fixed = {"depth": 4, "channels": 4, "groups": 1, "taps": (99, 99), "padding": 0}
    graph = cases.layer("CONV_2D", "float32", 0, strides=(1, 1), **fixed).graph()[0]
    return write_model(graph.resized({0: (1, 900, 900, 4)}))


def with_length(content, field, length):
    """Of a vector in the first subgraph."""
    at = next(Flatbuffer(content).root().tables("subgraphs")).vector(field)[0] - 4
    return content[:at] + struct.pack("<I", length) + content[at + 4 :]


MODELS = {
    "empty": (lambda: b"", "is empty"),
    "pointer": (lambda: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "archive": (lambda: b"PK\3\4" + bytes(99), "zip archive"),
    "cut": (lambda: SHAPES.read_bytes()[:1500], "cut short"),
    "tensor": (lambda: chain((2**28,)), '"t0" would take more than 67108864 bytes'),
    "unused": (lambda: chain((2**28,), 0), "67,108,864 bytes at most"),
    "rank": (lambda: chain((1,) * 100_000), "has rank 100000"),
    "arena": (lambda: chain((2**24,), 5, outputs=(1, 2, 3, 4, 5)), "bytes of arena; the limit"),
    "work": (vast_convolution, "operations; the limit"),
    "nodes": (
        lambda: with_length(chain((1,)), "operators", 2**31),
        "nodes or more; the limit is 100,000",
    ),
    "tensors": (lambda: with_length(chain((1,)), "tensors", 2**31), "tensors or more; the limit"),
}


def npy(shape, dtype="|i1"):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": dtype, "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


def zipped(content, repeat=1):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("case0/input0.npy", "w") as member,
    ):
        for _ in range(repeat):
            member.write(content)
    return file.getvalue()


GOLDENS = {
    "claim": (lambda: zipped(npy((2**40,))), "needs 1099511627776 bytes"),
    "no_width": (lambda: zipped(npy((2**40,), "|S0")), "needs 1099511627776 bytes"),
    "bomb": (lambda: zipped(bytes(limits.MIB), 300), "unpacks to 314,572,800 bytes"),
    "pickle": (lambda: zipped(npy((1,), "|O") + b"."), "allow_pickle"),
    "model": (SHAPES.read_bytes, "not a zip file"),
}


def test_no_bad_file_stops_a_folder_or_outgrows_a_memory_cap(tmp_path):
    for name, (content, _) in MODELS.items():
        (tmp_path / f"{name}.tflite").write_bytes(content())
    for name, (content, _) in GOLDENS.items():
        save(tmp_path / f"{name}.tflite", pad_golden()).with_suffix(".npz").write_bytes(content())
    with (tmp_path / "vast.tflite").open("wb") as file:
        file.truncate(4 << 30)
    (tmp_path / "folder.tflite").mkdir()
    np.savez(tmp_path / "arena.npz", refusal="size_overflow")
    save(tmp_path / "sound.tflite", pad_golden())
    said = capped("test", tmp_path)
    lines = {line.split(".tflite")[0].rpartition("/")[2]: line for line in said.splitlines()}
    expected = {name: words for name, (_, words) in (MODELS | GOLDENS).items()}
    expected |= {"vast": "larger than 256 MiB", "folder": "Is a directory"}
    assert {name: lines.get(name) for name in expected if expected[name] not in lines[name]} == {}
    assert "1 passed" in said
    assert "Traceback" not in said


@pytest.mark.parametrize("command", ["inspect", "verify", "bench", "compile", "run"])
def test_every_command_names_the_file(cli, tmp_path, command):
    for name in "cut", "tensor", "arena":
        (model := tmp_path / f"{name}.tflite").write_bytes(MODELS[name][0]())
        outcome = cli(command, model, *(["-o", tmp_path / "out"] if command == "compile" else []))
        assert (outcome.code, outcome.err.startswith(f"arenite: {model}: ")) == (2, True)
    assert not (tmp_path / "out").exists()


def test_another_models_golden_or_input(cli, tmp_path):
    model = save(tmp_path / "m.tflite", pad_golden())
    for shape, result in ((7,), (4, 5)), ((3, 3), (4, 5)):
        arrays = {"case0/input0": np.zeros(shape), "case0/output0": np.zeros(result)}
        np.savez(tmp_path / "m.npz", **arrays)
        outcome = cli("test", model)
        assert (outcome.code, f"golden's case0 has shape {list(shape)}" in outcome.err) == (2, True)
    np.save(tmp_path / "x.npy", np.zeros(7))
    assert "x.npy has shape [7] for input" in cli("run", model, tmp_path / "x.npy").err


def test_an_input_that_claims_too_much(cli, tmp_path):
    (tmp_path / "x.npy").write_bytes(npy((2**40,)))
    outcome = cli("run", SHAPES, tmp_path / "x.npy")
    assert (outcome.code, "x.npy: cannot be read" in outcome.err) == (2, True)


def test_every_cut_of_a_model_is_refused_unless_it_loses_only_padding():
    content = SHAPES.read_bytes()
    for length in range(0, len(content) - 8, 3):
        with pytest.raises(InputError):
            parse_model(content[:length])


def test_tables_that_share_one_long_vector():
    """Every tensor is made the first, whose name is long."""
    graph = parse_model(chain((1,), 999))
    named = replace(graph.tensors[0], name="n" * 100_000)
    content = bytearray(write_model(replace(graph, tensors=(named, *graph.tensors[1:]))))
    file = Flatbuffer(bytes(content))
    start, _ = next(file.root().tables("subgraphs")).vector("tensors")
    first = file.follow(start)
    for at in range(start, start + 4000, 4):
        struct.pack_into("<I", content, at, first - at)
    with pytest.raises(InputError, match="far more than the file holds"):
        parse_model(bytes(content))


def test_calls_that_multiply_are_counted(monkeypatch):
    monkeypatch.setattr(limits, "NODES", 500)
    inner = SubgraphBuilder.add()
    for _ in range(7):
        outer = SubgraphBuilder()
        a, b = outer.input(), outer.input()
        for _ in range(4):
            (a,) = outer.if_(outer.constant(True), inner, inner, a, b)
        inner = outer.returns(a)
    with pytest.raises(InputError, match="501 nodes; the limit is 500"):
        compile_graph(parse_model(inner.tflite()), Options())


def test_many_growing_loops_take_two_walks(monkeypatch):
    walks, walk = [], check.Flow.walk
    monkeypatch.setattr(check.Flow, "walk", lambda *both: walks.append(1) or walk(*both))
    g = SubgraphBuilder()
    state, parts = (g.input(), g.input()), (g.less_equal_condition(3), g.pad_loop_body((1, 0)))
    g.returns(*(g.while_(*parts, *state)[1] for _ in range(20)))
    assert compile_graph(parse_model(g.tflite()), Options()).layout.heap
    assert len(walks) == 2


def test_names_stay_text_and_any_path_works(cli, tmp_path, monkeypatch):
    nasty = '<b a="1">&amp; */ ??! \\ é \'$(x)'
    folder = tmp_path / "mes modèles, 1"
    monkeypatch.setenv("ARENITE_CACHE", str(folder / "ca che"))
    golden = pad_golden(name=f"{nasty}\n\x07</script>")
    wrong = replace(golden.cases[0], outputs=(golden.cases[0].outputs[0] ^ 1,))
    model = save(folder / f"{nasty.replace('/', '')}.tflite", replace(golden, cases=(wrong,)))
    reports = [
        "--junit",
        folder / "j.xml",
        "--html",
        folder / "r.html",
        "--json",
        folder / "r.json",
    ]
    where = board_flags("microbit")
    assert cli("test", model, *where, *reports).code == 1
    assert cli("inspect", model, "--core", "generic", "--html", folder / "a.html").code == 0
    (case,) = ElementTree.parse(folder / "j.xml").iter("testcase")
    assert case.get("name") == f"{model.stem}/case0"
    assert json.loads((folder / "r.json").read_bytes())["runs"][0]["cases"][0]["file"] == str(model)
    for page in "r.html", "a.html":
        text = (folder / page).read_text("utf-8")
        assert ("<b a=" in text, "</script>" in text, "&lt;b a=" in text) == (False, False, True)


@pytest.mark.slow
def test_an_interrupted_build_poisons_no_cache_and_two_can_then_run_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENITE_CACHE", str(tmp_path))
    command = [*ARENITE, "test", "-k", "worked_pad_int8", *board_flags("microbit")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: any(tmp_path.glob("objects/*.o")))
        process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=60)[1] == "arenite: interrupted.\n"
    assert [path for path in tmp_path.glob("*/*") if path.is_dir()] == []  # nothing half built
    with ThreadPoolExecutor() as pool:
        assert all("2 passed" in said for said in pool.map(lambda _: run(*command), range(2)))


def test_an_interrupted_compile_changes_nothing(cli, tmp_path, monkeypatch):
    assert cli("compile", SHAPES, "-o", tmp_path / "old", "--core", "generic").code == 0

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def write(path, content):
        if b"shapes_init" in content:
            raise KeyboardInterrupt
        return write_bytes(path, content)

    before, write_bytes = contents(), type(tmp_path).write_bytes
    monkeypatch.setattr(type(tmp_path), "write_bytes", write)
    for folder in "old", "new":
        assert cli("compile", SHAPES, "-o", tmp_path / folder).code == 130
    assert contents() == before
