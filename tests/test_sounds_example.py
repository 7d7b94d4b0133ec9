"""The example that goes from a WAV file to a class."""

import re
import runpy
import shutil
import struct
import sys

import numpy as np
import pytest
from support import ROOT, need_board, run


@pytest.mark.oracle
def test_the_firmware_names_each_sound_in_a_wav_file(cli, tmp_path):
    need_board("mps2-an386")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=lambda *_: ["build"])
    folder = tmp_path / "examples/sounds"
    script = runpy.run_path(str(folder / "make_models.py"))

    def heard(said):
        return re.findall(r"^\d s: ([a-z ]+) \(", said, re.M)

    said = run("make", "run", f"PYTHON={sys.executable}", cwd=folder)
    assert int(re.search(r"(\d+) of 200", said)[1]) >= 190
    assert heard(said) == script["NAMES"]
    front_end = folder / "build/front_end.tflite"
    assert cli("verify", front_end, "--oracle", "tflite-micro", "--cases", 60).code == 0

    # Another recording, with a chunk of odd length before its samples.
    names, path = ["knocks", "falling whistle"], folder / "other.wav"
    script["write_wav"](path, np.concatenate([script["synthesise"](name) for name in names]))
    plain = path.read_bytes()
    path.write_bytes(plain.replace(b"data", b"LIST" + struct.pack("<I", 3) + b"abc\0data", 1))
    assert heard(run("make", "run", "WAV=other.wav", cwd=folder)) == names

    path.write_bytes(plain.replace(struct.pack("<I", 16000), struct.pack("<I", 8000), 1))
    assert "at 16000 Hz" in run("make", "run", "WAV=other.wav", cwd=folder, code=2)
