"""The manual's examples run, and its tables keep up with the code."""

import json
import re
import shlex
import shutil
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, SANITIZERS, SHAPES, WARNINGS, copy_examples, need_board, run
from support.deployed import write
from support.models import delay_line, from_suite
from support.wire import Wire

import arenite
from arenite import limits
from arenite.chips.boards import find_board, shipped_boards
from arenite.cli.parser import make_parser
from arenite.formats.settings import read_settings
from arenite.frontends.tflite.reader import read_model
from arenite.frontends.tflite.writer import write_model
from arenite.kernels.binding import registry
from arenite.kernels.kernel_dir import Settings
from arenite.native import STATUS_NAMES, lib
from arenite.targets.lab import read_lab
from arenite.testing.recording import tflite_micro

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
DRIVERS = ROOT / "tests/manual"
EDGE_INPUT = np.random.default_rng(0).integers(-128, 128, (1, 16, 16, 1), np.int8)


def text(page):
    return (ROOT / "docs" / f"{page}.md").read_text()


# Sections whose C makes a program of its own, apart from the rest of their page's.
SECTIONS = {
    "memory": ("deploying", "Fitting a model into less RAM"),
    "updates": ("deploying", "Updating a model in the field"),
}


def part(name):
    """One of those sections, or a page without them."""
    page, heading = SECTIONS.get(name, (name, None))
    sections = re.split(r"^## ", text(page), flags=re.M)
    apart = [title for _, title in SECTIONS.values()]
    titles = [section.partition("\n")[0] for section in sections]
    return "".join(
        section
        for title, section in zip(titles, sections, strict=True)
        if title == heading or not (heading or title in apart)
    )


def blocks(markdown, language):
    return re.findall(rf"^```{language}\n(.*?)^```", markdown, re.S | re.M)


def test_the_python_examples_run(tmp_path):
    examples = [block for page in PAGES for block in blocks(page.read_text(), "python")]
    for number, example in enumerate(examples):
        (tmp_path / f"test_{number}.py").write_text(example)
    assert "19 passed" in run(sys.executable, "-m", "pytest", cwd=tmp_path)


def commands():
    for page in (page for page in PAGES if page.stem != "tutorial"):
        for block in blocks(page.read_text().replace("\n   ", "\n"), "sh"):
            lines = block.replace("\\\n", " ").splitlines()
            yield from (shlex.split(line, comments=True) for line in lines)


@pytest.mark.slow
def test_the_shell_examples_run(cli, tmp_path, monkeypatch):
    """PlatformIO's, GDB's and the lab's have tests of their own."""
    need_board("mps2-an386")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(SHAPES, "edge.tflite")
    Path("model_data.cc").write_text(f"char model[] = {{{str([*SHAPES.read_bytes()])[1:-1]}}};")
    Path("features.csv").write_text("0.5," * 256)
    run(sys.executable, "examples/shapes/make_onnx.py")
    shutil.copy("shapes.onnx", "model.onnx")
    run(sys.executable, "examples/shapes/make_data.py", "test.npz")
    from_suite(Path("goldens"), "pad_int8_rank2")
    ran = 0
    for program, *words in commands():
        attached = "nucleo-f446re" in words or {"--port", "--gdb", "--arenite-lab"} & {*words}
        if program == "arenite" and attached:
            make_parser().parse_args(words)
        elif program == "arenite":
            outcome, ran = cli(*words), ran + 1
            assert outcome.code == 0, (words, outcome.err)
        elif program == "pytest" and not attached:
            run(sys.executable, "-m", "pytest", *words)
        elif program in ("cp", "mkdir"):
            run(program, *(["-p"] if program == "mkdir" else []), *words)
    assert ran >= 20


def test_the_tutorial_prints_what_it_says(tmp_path):
    need_board("mps2-an386")
    copy_examples(tmp_path)
    said = run("bash", "-ec", "".join(blocks(text("tutorial"), "sh")), cwd=tmp_path)
    # The scores' last digits follow from float sums, which differ from one computer to another.
    ending = re.sub(r"\d+%", "", blocks(text("tutorial"), "text")[-1])
    assert re.sub(r"\d+%", "", said).endswith(ending)


def test_the_limits_table_is_the_codes():
    numbers = [value for name, value in vars(limits).items() if name.isupper() and name != "MIB"]
    shown = [f"| {n // limits.MIB} MiB |" if n % limits.MIB == 0 else f"| {n:,} |" for n in numbers]
    assert [cell for cell in shown if cell not in text("formats")] == []


@contextmanager
def c_examples(page, folder, *sources):
    """A program of the page's C blocks and its driver. It must enter each of their functions."""
    names = [f"block{number}.c" for number, _ in enumerate(blocks(part(page), "c"))]
    write(folder, dict(zip(names, blocks(part(page), "c"), strict=True)))
    (folder / "examples.c").write_text("".join(f'#include "{name}"\n' for name in names))
    gcc = ["gcc", "-std=c11", *WARNINGS, *SANITIZERS, "-I.", "-Imodels"]
    library = ["-I", ROOT / "micro", "-I", ROOT / "firmware"]
    run(*gcc, *library, "--coverage", "-c", DRIVERS / f"{page}.c", "-o", "driver.o", cwd=folder)
    run(*gcc, "driver.o", *sources, "-lgcov", cwd=folder)
    yield folder / "a.out"
    covered = json.loads(run("gcov", "--json-format", "--stdout", "driver.o", cwd=folder))["files"]
    functions = {Path(file["file"]).name: file["functions"] for file in covered}
    assert [name for name in names if not functions.get(name)] == []
    assert [f["name"] for name in names for f in functions[name] if not f["execution_count"]] == []


def compile_edge(cli, folder, *flags):
    flags = ["--name", "edge", "--core", "generic", "-o", folder / "models", *flags]
    assert cli("compile", SHAPES, *flags).code == 0
    (folder / "input").write_bytes(EDGE_INPUT.tobytes())


def printed_outputs(page, folder):
    with c_examples(page, folder, *folder.glob("models/*.c")) as program:
        return run(program, cwd=folder).split()


def expected_output(model):
    ((output,),) = tflite_micro(model.read_bytes(), [[EDGE_INPUT]])
    return output.tobytes().hex()


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("page", "flags", "invokes"),
    [
        ("build-systems", ["--self-test"], 1),
        ("deploying", [], 2),
        ("memory", ["--stream-input"], 1),
    ],
)
def test_the_c_examples_give_the_models_output(cli, tmp_path, page, flags, invokes):
    compile_edge(cli, tmp_path, *flags)
    if page == "deploying":
        (tmp_path / "wake.tflite").write_bytes(delay_line())
        cli("compile", tmp_path / "wake.tflite", "--core", "generic", "-o", tmp_path / "models")
    assert printed_outputs(page, tmp_path) == [expected_output(SHAPES)] * invokes


@pytest.mark.oracle
def test_the_c_example_of_updates_starts_an_image_or_else_the_built_in_model(cli, tmp_path):
    graph, retrained = read_model(SHAPES), tmp_path / "retrained.tflite"
    weights = next(n for n in graph.main.nodes if n.operator == "FULLY_CONNECTED").inputs[1]
    tensors = list(graph.tensors)
    tensors[weights] = replace(tensors[weights], data=bytes(tensors[weights].data)[::-1])
    retrained.write_bytes(write_model(replace(graph, tensors=tuple(tensors))))
    compile_edge(cli, tmp_path, "--updatable")
    update = ["--update", tmp_path / "models", "-o", tmp_path / "image"]
    assert cli("compile", retrained, *update).code == 0
    old, new = expected_output(SHAPES), expected_output(retrained)
    assert old != new
    assert printed_outputs("updates", tmp_path) == [old, new, old]


def test_the_c_example_of_a_server_passes_tests(cli, tmp_path, sketch):
    library = sketch.parent.glob("*.o")
    with c_examples("other-boards", tmp_path, *library) as program, Wire([program]) as wire:
        outcome = cli("test", "-k", "worked", "--port", wire.port, "--json")
    (results,) = json.loads(outcome.out)["runs"]
    assert results["summary"]["passed"] == len(results["cases"]) > 0
    assert results["target"]["board"] == "my-board"


def test_every_page_with_c_has_a_test_above():
    pages = [*PAGES, *ROOT.glob("examples/**/*.md")]
    with_c = {page.stem for page in pages if re.search(r"^ *```c(pp)?$", page.read_text(), re.M)}
    assert with_c == {"build-systems", "deploying", "other-boards"}


def test_the_toml_examples_read(tmp_path):
    (tmp_path / "lab.toml").write_text(*blocks(text("testing"), "toml"))
    (tmp_path / "board.toml").write_text(*blocks(text("other-boards"), "toml"))
    (tmp_path / "kernels.toml").write_text(*blocks(text("own-kernels"), "toml"))
    assert read_settings(tmp_path / "kernels.toml", Settings, 1).defines == ("TILE=4",)
    assert len(read_lab(tmp_path / "lab.toml")) == 4
    assert find_board(str(tmp_path)).manifest.ram.bytes == 65536


def test_every_refusal_kernel_board_and_public_name_is_documented():
    def listed(name):
        return any(f"`{form}`" in text("operators") for form in (name, name.rpartition(".")[2]))

    refusals = [name for number, name in STATUS_NAMES.items() if number >= lib.ARN_INPUT_COUNT]
    tuned = [
        kernel.name for kernel in registry() if kernel.pointer.prepare and not kernel.is_reference
    ]
    tuned += {kernel.operator for kernel in registry() if kernel.pointer.prepare}
    assert [name for name in (*refusals, *tuned) if not listed(name)] == []
    assert [name for name in arenite.__all__ if name not in text("reference")] == []
    assert [
        b.name for b in shipped_boards() if b.name.removeprefix("nucleo") not in text("boards")
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", "" if linked.is_dir() else linked.read_text(), re.M)
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
        assert not anchor or anchors.count(anchor) == 1, (target, anchor)
