"""--chip, and the files that describe chips."""

import json
import shutil
from dataclasses import fields, replace

import pytest
from support import ROOT, need_board

import arenite
from arenite.chips.boards import find_board
from arenite.chips.chip import ChipTiming
from arenite.chips.datasheet import find_chip, shipped_chips
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.measure.estimate import estimate
from arenite.measure.machine import Machine
from arenite.testing.golden import read_golden
from arenite.testing.golden_runs import SUITE
from arenite.testing.inputs import first_inputs

DENSE = SUITE / "layer_FULLY_CONNECTED_int8_one_pixel.tflite"
MINE = """core = "cortex-m4"
flash_bytes = 262_144
ram_bytes = 65_536
run_milliamps = 10
volts = 3

[timing]
clock_hz = 50_000_000
"""


@pytest.fixture
def chip(tmp_path):
    """Writes a user's file, with one piece of text replaced."""

    def write(old="", new="", name="mine"):
        assert old in MINE
        (tmp_path / f"{name}.toml").write_text(MINE.replace(old, new))
        return tmp_path / f"{name}.toml"

    return write


@pytest.mark.parametrize("name", shipped_chips())
def test_each_figure_of_a_shipped_chip_has_a_source(name):
    found = find_chip(name)
    given = {
        each.name
        for table in (found, found.timing)
        for each in fields(table)
        if getattr(table, each.name) != each.default
    }
    assert given - found.sources.keys() <= {"core", "name", "remark", "sources", "timing", "volts"}
    assert found.run_watts


def test_energy_is_the_time_at_the_run_current(cli, chip):
    need_board("mps2-an386")
    found = json.loads(cli("bench", DENSE, "--chip", chip(), "--json").out)
    assert (found["where"], found["chip"], found["board"]) == ("estimate", "mine", None)
    for timed in (found, *found["layers"]):
        assert timed["estimated_seconds"] == timed["estimated_cycles"] / 50e6
        assert timed["estimated_joules"] == pytest.approx(timed["estimated_seconds"] * 0.03)
    assert "published timings" in found["estimate_checked"]
    assert 0 < found["estimate_error"] < 1
    assert "10 mA and 3 V" in found["energy_basis"]
    text = cli("bench", DENSE, "--chip", chip("run_milliamps = 10\nvolts = 3")).out
    assert found["estimate_checked"] in text
    assert "Energy (estimate)" not in text


def test_a_board_gets_its_chips_estimate():
    """Its program is the core's usual one, which is tuned for that very flash."""
    need_board("mps2-an386")
    by_chip = arenite.bench(DENSE, chip="stm32l4r5", single_bank=True)
    by_board = arenite.bench(DENSE, board="nucleo-l4r5zi", single_bank=True)
    assert by_board.to_dict() == by_chip.to_dict() | {"board": "nucleo-l4r5zi"}


def test_chips_side_by_side(cli, chip, tmp_path):
    need_board("mps2-an386")
    tiny, other = chip("65_536", "100", "tiny"), chip("cortex-m4", "xtensa", "other")
    command = ("bench", DENSE, "--chip", chip(), "--chip", tiny, "--chip", other)
    (report := tmp_path / "chips.json").write_text('{"version": 1, "model": "", "chips": []}')
    outcome = cli(*command, "--json", report)
    rows = json.loads(report.read_text())["chips"]
    assert [(row["chip"], row["fits"]) for row in rows] == [
        ("mine", True),
        ("tiny", False),
        ("other", True),
    ]
    assert [bool(row["estimated_joules"]) for row in rows] == [True, False, False]
    assert outcome.code == 0
    assert f"{rows[0]['estimated_cycles']:,}" in outcome.out
    assert "bytes of RAM with its stack; tiny has 100." in outcome.out
    assert "other: There is no model of the timing of xtensa" in outcome.out


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mlperf_kws", "mlperf_anomaly", "gesture_float"])
def test_every_chip_gives_an_estimate(goldens, name):
    need_board("mps2-an386")
    found = arenite.compare_chips(min(goldens.glob(f"*/{name}.tflite"))).chips
    assert [row.chip for row in found if row.estimated_joules] == shipped_chips()


def test_inspect_and_compile_take_the_chips_core(cli, chip, tmp_path):
    found = arenite.inspect(DENSE, chip=chip("65_536", "100"))
    assert (found.chip, found.core, found.fits_chip) == ("mine", "cortex-m4", False)
    assert "mine has 100" in found.chip_lacks
    compiled = arenite.compile(DENSE, tmp_path / "out", name="dense", chip="RP2040")
    assert compiled.program.options.chip == find_chip("rp2040").chip
    assert compiled.core == "cortex-m0plus"
    assert (
        "FULLY_CONNECTED" in cli("inspect", DENSE, "--chip", chip(), "--dump-after", "select").out
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("cortex-m4", "m4", "core is 'm4'; it needs one of cortex-m0,"),
        ("ram_bytes = 65_536", "", "ram_bytes is missing."),
        ("65_536", "0", "ram_bytes is 0; it needs 1 or more."),
        ("65_536", '"64K"', "ram_bytes is '64K'; it needs a whole number."),
        ("volts = 3", "", "volts is missing. Energy needs both that and run_milliamps."),
        ("volts = 3", "volts = nan", "volts is nan; it needs a number above 0"),
        ("clock_hz", "clock", "timing.clock is not a setting. Did you mean clock_hz?"),
        ("[timing]", "version = 2\n[timing]", "version 2; this arenite reads up to version 1."),
        (
            "[timing]",
            "[sources]\nclock = ''\n[timing]",
            "sources.clock is the source of no setting",
        ),
        (
            "[timing]",
            "[timing]\ncache_ways = 2\nshared_cache_bytes = 48",
            "shared_cache_bytes is 48",
        ),
        ("[timing]", "[timing]\ncode_cache_bytes = 64\nshared_cache_bytes = 64", "Keep either"),
        ("cortex-m4", "cortex-m55", "There is no model of the timing of cortex-m55"),
    ],
)
def test_a_bad_file_is_refused(cli, chip, old, new, said):
    outcome = cli("bench", DENSE, "--chip", chip(old, new))
    assert (outcome.code, said in outcome.err, "mine" in outcome.err) == (2, True, True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("bench --chip rp2004", "there is no chip 'rp2004'. Choose from nrf52840,"),
        ("bench --chip cortex-m55", "is a core, and not a chip. There is no model of the timing"),
        ("bench --chip rp2040 --board pico", "Leave out --chip, or the board."),
        ("bench --chip all --board pico", "Leave out --chip, or the board."),
        ("bench --chip all --max-cycles 5", "--max-cycles judges one result."),
        ("inspect --chip rp2040 --core cortex-m4", "not allowed with"),
    ],
)
def test_bad_usage_is_refused(cli, words, said):
    command, *flags = words.split()
    outcome = cli(command, DENSE, *flags)
    assert (outcome.code, said in outcome.err) == (2, True)


def test_an_estimate_is_judged_only_against_the_same_chip(cli, chip, tmp_path):
    need_board("mps2-an386")
    earlier = tmp_path / "earlier.json"
    assert cli("bench", DENSE, "--chip", chip(), "--max-cycles", 1, "--json", earlier).code == 1
    outcome = cli("bench", DENSE, "--chip", chip(name="yours"), "--against", earlier)
    assert (outcome.code, "Use the same --chip." in outcome.err) == (2, True)


def test_a_board_names_a_file_in_its_own_folder(chip, tmp_path):
    folder = shutil.copytree(ROOT / "boards/nucleo-f446re", tmp_path / "board")
    manifest = folder / "board.toml"
    text = manifest.read_text()
    chip().rename(folder / "mine.toml")
    manifest.write_text(text.replace('"stm32f446"', '"mine.toml"'))
    found = find_board(str(folder)).datasheet
    assert (found.name, found.timing.clock_hz, found.ram_bytes) == ("mine", 50e6, 131_072)
    manifest.write_text(text.replace('"stm32f446"', '"rp2040"'))
    with pytest.raises(arenite.InputError, match="that of the chip rp2040 is 'cortex-m0plus'"):
        find_board(str(folder))


def test_the_caches_miss_as_their_shapes_say():
    """A dense layer reads each weight once, in order, and its second invoke is counted."""
    need_board("mps2-an386")
    golden = read_golden(DENSE)
    program = compile_graph(golden.graph, Options())

    def on(timing, **changes):
        return estimate(Machine(program), replace(timing, **changes), first_inputs(golden))

    serial = ChipTiming(10**8, 50, 8, 8, shared_cache_bytes=16384, cache_ways=2)
    warm, small = on(serial), on(serial, shared_cache_bytes=32)
    assert (warm.flash_bytes, warm.stalls["code"]) == (0, 0)
    assert small.flash_bytes >= len(program.steps[0].weights)
    assert small.stalls["data"] >= 50 * small.flash_bytes // 8
    slow_ram = on(ChipTiming(10**8), ram_wait_states=3)
    assert slow_ram.stalls["ram"] >= 3 * golden.cases[0].inputs[0].nbytes // 16
    assert slow_ram.cycles == warm.cycles + slow_ram.stalls["ram"]


@pytest.mark.slow
@pytest.mark.parametrize(("skipped", "most"), [(["bands"], 1.05), ([], 1.25)])
def test_an_rp2040_reads_each_weight_of_person_detect_about_once(goldens, skipped, most):
    """The first layers run in bands, and their weights then share the cache with all their code."""
    need_board("mps2-an383")
    found = arenite.bench(goldens / "models/person_detect.tflite", chip="rp2040", skip_pass=skipped)
    assert found.estimated_flash_reads < most * found.weights_bytes
