"""The example that listens for sounds all the time."""

import re
import runpy
import struct
import sys

import oracles
import pytest
from support import copy_examples, need_board, run
from support.programs import outputs_of

import arenite
from arenite.frontends.tflite.reader import read_model
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.testing.inputs import random_inputs


@pytest.mark.oracle
def test_the_firmware_names_each_sound_in_a_wav_file(tmp_path):
    need_board("mps2-an386")
    folder = copy_examples(tmp_path) / "sounds"
    script = runpy.run_path(str(folder / "make_models.py"))

    def heard(said):
        return [(float(time), name) for time, name in re.findall(r"^([\d.]+) s: (.+)", said, re.M)]

    # Sound k lasts from 2k + 1 to 2k + 2 seconds.
    said = run("make", "run", "evaluate", f"PYTHON={sys.executable}", cwd=folder)
    assert [(time // 1, name) for time, name in heard(said)] == [
        (2 * k + 1, name) for k, name in enumerate(script["NAMES"][1:])
    ]
    assert "with 60 event(s)" in said
    assert re.search(r"^0.75 +0 +0.00% +0 +0.00$", said, re.M)

    # Until its stack is full, TensorFlow Lite Micro's first output is whatever its arena held.
    front_end, host = read_model(folder / "build/front_end.tflite"), HostTarget()
    turns = list(random_inputs(front_end, 60, seed=0))
    ours = outputs_of(compile_for(host, front_end), turns, host)
    full = [
        [(features.tolist(), n) for n, (features, ready) in enumerate(answers) if ready]
        for answers in (ours, oracles.MICRO.answers(front_end, turns))
    ]
    assert full[0] == full[1] != []

    # Another recording, with a chunk of odd length before its samples.
    samples, path = script["record"]([4, 2]), folder / "other.wav"
    script["write_wav"](path, samples)
    plain = path.read_bytes()
    path.write_bytes(plain.replace(b"data", b"LIST" + struct.pack("<I", 3) + b"abc\0data", 1))
    on_board = heard(run("make", "run", "WAV=other.wav", cwd=folder))
    assert [name for _, name in on_board] == ["knocks", "falling whistle"]

    # With no events, `evaluate` lists each detection. They come just when the firmware's do.
    features = script["listen"]((folder / "build/front_end.tflite").read_bytes(), samples)
    rules = {"smoothing": 0.24, "refractory": 1.6, "threshold": 0.75, "classes": script["NAMES"]}
    network = folder / "build/sounds.tflite"
    found = arenite.evaluate(network, features, hop=4, sample_rate=50, stored=True, **rules)
    assert [(each.seconds, each.label) for each in found.detection.first_false_accepts] == on_board

    path.write_bytes(plain.replace(struct.pack("<I", 16000), struct.pack("<I", 8000), 1))
    assert "at 16000 Hz" in run("make", "run", "WAV=other.wav", cwd=folder, code=2)
