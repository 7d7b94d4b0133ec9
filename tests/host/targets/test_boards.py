"""Manifests, lab files and builds."""

import math
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import ROOT, edit, need_board
from support.boards import connected

from arenite import InputError, KernelRunner, Tensor, connect
from arenite.chips.boards import find_board
from arenite.deploy.toolchains.firmware import build_firmware
from arenite.targets.lab import read_lab
from arenite.targets.setup import Setup
from arenite.testing.golden_runs import SUITE


@pytest.fixture
def own_board(tmp_path):
    need_board("microbit")
    return shutil.copytree(ROOT / "boards/microbit", tmp_path / "my bóard")


def test_a_board_from_a_folder_outside_the_tree(cli, own_board):
    edit(own_board / "board.toml", "16_384", "6_144")
    outcome = cli("test", "-k", "width*5/", "--board", own_board, "--emulate")
    assert outcome.code == 0, outcome.err
    assert "my bóard (emulator): 6 passed, 0 failed, 2 skipped" in outcome.out


def test_a_board_too_small_for_every_kernel_gets_those_that_each_case_needs(cli, own_board):
    edit(own_board / "board.toml", "262_144", "65_536")
    chosen = [SUITE / f"op_{name}.tflite" for name in ("ABS_int8", "TILE_int8", "TOPK_V2_int8")]
    with connect(own_board, emulate=True) as target:
        first = {name for name, _ in target.kernels}
    assert "ADD.linear" in first
    assert "TILE.reference" not in first
    outcome = cli("test", *chosen, "--board", own_board, "--emulate", "--fail-on-skip")
    assert (outcome.code, "6 passed" in outcome.out) == (0, True), outcome.err


def test_a_slow_board_has_the_time_to_prepare_the_costliest_table():
    """Up to 7, every entry of GELU's table takes a long series in double precision."""
    scale, codes = 7 / 32768, np.int16([-9000, -100, 5000, 30000])
    given, made = Tensor(codes, scale=scale), Tensor.empty((4,), "int16", scale=scale)
    with connected("microbit") as target:
        (found,) = KernelRunner(
            "GELU", [given], [made], target=target, kernels="reference"
        ).invoke()
        assert target.program.layout.params
    expected = [code * (1 + math.erf(code * scale / math.sqrt(2))) / 2 for code in codes.tolist()]
    np.testing.assert_allclose(found.values, expected, atol=2)


def test_kernels_make_way_for_a_program_that_needs_their_flash():
    weights = (np.arange(150_000) % 251 - 125).reshape(150, 1000)
    source = Tensor(np.eye(1, 1000, 7), "int8", scale=1)
    with connected("microbit") as target:
        assert target.stored_bytes < weights.size
        inputs = [source, Tensor.constant(weights, "int8", scale=1)]
        outputs = [Tensor.empty(None, "int8", scale=1)]
        (found,) = KernelRunner("FULLY_CONNECTED", inputs, outputs, target=target).invoke()
        assert found.values.tolist() == [weights[:, 7].tolist()]
        assert KernelRunner("ABS", [Tensor([-2.0])], target=target).invoke()[0].values == [2]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "version = 2", "format version 2"),
        ("usb_ids", "usb_id", "usb_id is not a setting. Did you mean usb_ids?"),
        ('core = "cortex-m0"', "", "core is missing"),
        ('"cortex-m0"', '"avr"', "core is 'avr'; it needs one of cortex-m0"),
        ("16_384", '"16K"', "ram.bytes is '16K'; it needs a whole number"),
        ('["0d28:0204"]', '"0d28:0204"', "it needs a list"),
        ('"port.c"', '"gone.c"', "names gone.c, which is not in its folder"),
        ("title =", "title", "not valid TOML.*line 2"),
    ],
)
def test_a_bad_manifest_is_named_with_its_cause(own_board, old, new, words):
    edit(own_board / "board.toml", old, new)
    with pytest.raises(InputError, match=f"board.toml.*{words}"):
        build_firmware(find_board(str(own_board)))


def test_a_compile_error_is_exit_3_and_poisons_no_cache(cli, own_board, tmp_path):
    edit(own_board / "port.c", "return info;", "return infx;")
    for _ in range(2):
        outcome = cli("build", "--board", own_board, "-o", tmp_path / "out")
        assert (outcome.code, "infx" in outcome.err) == (3, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_build_id_follows_the_sources_and_the_flags(own_board, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENITE_CACHE", str(tmp_path / "cache"))
    board = find_board(str(own_board))
    with ThreadPoolExecutor() as pool:  # two at once, into an empty cache
        first, again = pool.map(build_firmware, [board, board])
    faster = build_firmware(board, 230400)
    edit(own_board / "port.c", "PIN_TX = 24", "PIN_TX = 23")
    ids = [
        firmware.build_id.split("-") for firmware in (first, again, faster, build_firmware(board))
    ]
    assert [[half == ids[0][i] for i, half in enumerate(other)] for other in ids[1:]] == [
        [True, True],
        [True, False],
        [False, True],
    ]


def test_a_lab_file_as_windows_saves_it(tmp_path):
    text = (
        '[[boards]]\nserial = "A1"\nfirmware = "fw"\nreset = ["uhubctl", "-a", "2"]\ntimeout = 5\n'
    )
    (tmp_path / "lab.toml").write_bytes(
        text.replace("\n", "\r\n")
        .encode("utf-8-sig")
        .replace(b"serial", b'board = "microbit"\r\nserial')
    )
    assert read_lab(tmp_path / "lab.toml") == [
        Setup(
            board="microbit",
            serial="A1",
            firmware=str(tmp_path / "fw"),
            reset=("uhubctl", "-a", "2"),
            timeout=5,
        )
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("boards = []", "lists no boards"),
        ("[[board]]", "Did you mean boards"),
        ('[[boards]]\nname = "a"', r"boards\[0\], it needs a board, a serial or a port"),
        ("[[boards]]\nserial = 683", r"boards\[0\].serial is 683; it needs text in quotes"),
        ('[[boards]]\nport = "p"\nreset = "a b"', "it needs a list"),
        ('[[boards]]\nport = "p"\nemulate = true', r"in boards\[0\], emulate needs a board"),
        ('[[boards]]\nport = "p"\n[[boards]]\nport = "p"', r"boards\[1\] are both at p"),
        ('[[boards]]\nport = "COM3"\n[[boards]]\nport = "com3"', "both at com3"),
        ('[[boards]]\nserial = "00AB"\n[[boards]]\nserial = "ab"', "both at ab"),
    ],
)
def test_a_bad_lab_file_is_named_with_its_cause(tmp_path, text, words):
    (tmp_path / "lab.toml").write_text(text)
    with pytest.raises(InputError, match=f"lab.toml.*{words}"):
        read_lab(tmp_path / "lab.toml")
