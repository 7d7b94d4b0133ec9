"""The manual's examples run, and its tables keep up with the code."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, SHAPES, WARNINGS, need_board, run
from support.models import from_suite

import arenite
from arenite import limits
from arenite.cli.parser import make_parser
from arenite.compiler.kernels import registry
from arenite.formats.board_manifest import find_board, shipped_boards
from arenite.formats.kernel_dir import Settings
from arenite.formats.settings import read_settings
from arenite.native import STATUS_NAMES, lib
from arenite.targets.lab import read_lab

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return (ROOT / "docs" / f"{page}.md").read_text()


def blocks(markdown, language):
    return re.findall(rf"^```{language}\n(.*?)^```", markdown, re.S | re.M)


def test_the_python_examples_run(tmp_path):
    examples = [block for page in PAGES for block in blocks(page.read_text(), "python")]
    for number, example in enumerate(examples):
        (tmp_path / f"test_{number}.py").write_text(example)
    assert "18 passed" in run(sys.executable, "-m", "pytest", cwd=tmp_path)


def commands():
    for page in (page for page in PAGES if page.stem != "tutorial"):
        for block in blocks(page.read_text().replace("\n   ", "\n"), "sh"):
            lines = block.replace("\\\n", " ").splitlines()
            yield from (shlex.split(line, comments=True) for line in lines)


def test_the_shell_examples_run(cli, tmp_path, monkeypatch):
    """PlatformIO's, GDB's and the lab's have tests of their own."""
    need_board("mps2-an386")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(SHAPES, "edge.tflite")
    Path("model_data.cc").write_text(f"char model[] = {{{str([*SHAPES.read_bytes()])[1:-1]}}};")
    Path("features.csv").write_text("0.5," * 256)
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
            run(program, *["-p"] * (program == "mkdir"), *words)
    assert ran >= 20


def test_the_tutorial_prints_what_it_says(tmp_path):
    need_board("mps2-an386")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=lambda *_: ["build"])
    said = run("bash", "-ec", "".join(blocks(text("tutorial"), "sh")), cwd=tmp_path)
    assert said.endswith(*blocks(text("tutorial"), "text"))


def test_the_limits_table_is_the_codes():
    numbers = [value for name, value in vars(limits).items() if name.isupper() and name != "MIB"]
    shown = [f"| {n // limits.MIB} MiB |" if n % limits.MIB == 0 else f"| {n:,} |" for n in numbers]
    assert [cell for cell in shown if cell not in text("formats")] == []


@pytest.mark.parametrize(
    "page", ["build-systems", "deploying", "memory", "other-boards", "updates"]
)
def test_the_c_examples_compile(cli, tmp_path, page):
    model, flags = ROOT / "examples/shapes/shapes.tflite", ["--stream-input"] * (page == "memory")
    flags += ["--updatable"] * (page == "updates")
    cli(
        "compile",
        model,
        "--name",
        "edge",
        "--core",
        "generic",
        *flags,
        "--self-test",
        "-o",
        tmp_path,
    )
    (tmp_path / "example.c").write_text("".join(blocks(text(page), "c")))
    includes = ["-I", tmp_path, "-I", ROOT / "firmware", "-I", ROOT / "micro"]
    assert not run("gcc", "-std=c11", *WARNINGS, *includes, "-fsyntax-only", tmp_path / "example.c")


def test_the_toml_examples_read(tmp_path):
    (tmp_path / "lab.toml").write_text(*blocks(text("lab"), "toml"))
    (tmp_path / "board.toml").write_text(*blocks(text("other-boards"), "toml"))
    (tmp_path / "kernels.toml").write_text(*blocks(text("own-kernels"), "toml"))
    assert read_settings(tmp_path / "kernels.toml", Settings, 1).defines == ("TILE=4",)
    assert len(read_lab(tmp_path / "lab.toml")) == 3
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
    for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
