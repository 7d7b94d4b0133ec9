"""What images and sounds come to, as a model's input."""

import wave

import numpy as np
import pytest
import soundfile
from PIL import Image
from support.datasets import BRIGHTEST, CONFUSION, LABELS, handing_on

from arenite.errors import InputError
from arenite.frontends.tflite.reader import read_model
from arenite.measure.evaluate.data.opening import open_dataset
from arenite.measure.evaluate.data.samples import Wanted
from arenite.measure.evaluate.feeding import Scaling, feeders_for, sample_shapes

TONE = 0.5 * np.sin(np.arange(1600) / 9)


@pytest.fixture
def fed(tmp_path):
    """The codes that the files in tmp_path/data become, with no labels."""

    def feed(shape, dtype="float32", quantization=None, scaling=None, **said):
        graph = read_model(handing_on(tmp_path / "m.tflite", dtype, shape, quantization or {}))
        data = open_dataset(tmp_path / "data", Wanted(sample_shapes(graph), labelled=False, **said))
        (feeder,) = feeders_for(graph, scaling or Scaling(), [], data.medium)
        return np.concatenate([feeder.codes(feeder.real(*s.inputs)) for s in data.samples()])

    (tmp_path / "data").mkdir()
    return feed


def bilinear(pixels, height, width):
    """tf.image.resize's: from the four pixels around each new pixel's centre."""
    for axis, size in enumerate((height, width)):
        old = pixels.shape[axis]
        centres = (np.arange(size) + 0.5) * old / size - 0.5
        pixels = np.apply_along_axis(
            lambda v, c=centres: np.interp(c, range(len(v)), v), axis, pixels
        )
    return pixels


@pytest.mark.parametrize(
    ("fit", "size"), [("stretch", (5, 7)), ("stretch", (45, 70)), ("crop", (6, 6))]
)
def test_images_are_resized_as_keras_does(fed, tmp_path, fit, size):
    pixels = np.random.default_rng(0).integers(0, 256, (20, 31, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "data/a.png")
    (found,) = fed((1, *size, 3), scaling=Scaling((1,)), fit=fit)
    expected = bilinear(pixels[:, 5:25] if fit == "crop" else pixels, *size)
    np.testing.assert_allclose(found, expected, atol=0.501)


def test_antialiasing_averages_what_keras_skips(fed, tmp_path):
    stripes = np.tile(np.uint8([200, 0, 0, 200]), (16, 4))
    Image.fromarray(stripes).save(tmp_path / "data/a.png")
    for antialias, expected in (False, 0), (True, 100):
        found = fed((1, 4, 4, 1), scaling=Scaling((1,)), fit="stretch", antialias=antialias)
        assert (found[0, :, 1:3] == expected).all()


@pytest.mark.parametrize("shape", [(1, 2, 5, 3), (1, 3, 2, 5), (1, 30)])
def test_a_scale_and_an_offset_for_each_channel(fed, tmp_path, shape):
    Image.new("RGB", (5, 2), (10, 20, 30)).save(tmp_path / "data/a.png")
    found = fed(shape, scaling=Scaling((1, 2, 3), (-1, 0, 1)))
    by_pixel = found.reshape(3, -1).T if shape[1] == 3 else found.reshape(-1, 3)
    assert by_pixel.tolist() == [[9, 40, 91]] * 10
    with pytest.raises(InputError, match="does not have the 4 channels"):
        fed(shape, scaling=Scaling((1, 2, 3, 4)))


def test_flags_take_negative_lists(evaluate, tmp_path):
    (tmp_path / "data/1").mkdir(parents=True)
    Image.new("RGB", (1, 1), (30, 20, 10)).save(tmp_path / "data/1/a.png")
    model = handing_on(tmp_path / "m.tflite", "float32", (1, 1, 1, 3))
    flags = ["--scale", "1/255/0.5,1/2,1", "--offset", "-1/2,1,0"]
    assert evaluate(model, tmp_path / "data", *flags)["accuracy"] == 1


@pytest.mark.parametrize(
    ("name", "form", "kind", "error"),
    [
        ("a.wav", "WAVEX", "PCM_32", 1e-7),
        ("a.wav", "WAVEX", "PCM_24", 1e-6),
        ("a.WAV", "WAV", "FLOAT", 1e-7),
        ("a.flac", "FLAC", "PCM_16", 1e-4),
        ("a.aif", "AIFF", "PCM_16", 1e-4),
        ("a.ogg", "OGG", "VORBIS", 0.1),
    ],
)
def test_sounds_of_any_format(fed, tmp_path, name, form, kind, error):
    soundfile.write(tmp_path / "data" / name, TONE, 16000, kind, format=form)
    np.testing.assert_allclose(fed((1, 1600))[0], TONE, atol=error)


def test_sound_is_real_values_whatever_the_inputs_type(fed, tmp_path):
    write_sound(tmp_path / "data/a.wav", [16384, -8192])
    assert fed((1, 2), "int16", {"scale": 0.6 / 30000}).tolist() == [[25000, -12500]]
    assert fed((1, 2), "int8", {"scale": 0.005}).tolist() == [[100, -50]]
    assert fed((1, 2), "int8", {"scale": 256}).tolist() == [[64, -32]]
    assert fed((1, 2), "int16").tolist() == [[16384, -8192]]
    assert fed((1, 2), scaling=Scaling((1 / 32768,))).tolist() == [[0.5, -0.25]]
    with pytest.raises(InputError, match="spectrogram"):
        fed((1, 2), "int8", {"scale": 0.1})


def test_resampling_keeps_a_silent_start(fed, tmp_path):
    def wave_at(rate):
        return 0.5 * np.cos(np.arange(rate // 10) * 2000 / rate)

    soundfile.write(tmp_path / "data/a.wav", wave_at(96000) * (np.arange(9600) > 4800), 96000)
    (found,) = fed((1, 1600), sample_rate=16000)
    assert np.abs(found[:400]).max() < 1e-5
    np.testing.assert_allclose(found[1000:1400], wave_at(16000)[1000:1400], atol=1e-3)


@pytest.mark.parametrize(
    ("frames", "rate", "said", "words"),
    [
        (4800, 48000, {"fit": "crop"}, "would fit at 16,000 Hz"),
        (2205, 22050, {"fit": "crop"}, "would fit at 16,000 Hz"),
        (800, 8000, {"fit": "crop"}, "would fit at 16,000 Hz"),
        (16000, 16000, {"fit": "crop", "sample_rate": 16000}, "most of each sound away"),
        (16000, 16000, {"fit": "stretch"}, "spectrogram"),
        (1500, 16000, {}, "--fit crop"),
    ],
)
def test_sounds_that_do_not_suit_the_input(fed, tmp_path, frames, rate, said, words):
    write_sound(tmp_path / "data/a.wav", np.ones(frames), rate)
    with pytest.raises(InputError, match=words):
        fed((1, 1600), **said)


def test_a_short_sound_among_full_ones_is_padded(fed, tmp_path):
    for name, count in ("a", 4), ("b", 4), ("c", 3):
        write_sound(tmp_path / f"data/{name}.wav", [8192] * count)
    assert fed((1, 4))[2].tolist() == [0.25, 0.25, 0.25, 0]


def write_sound(path, codes, rate=8000, width=2, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    words = (np.repeat(codes, channels).astype("<i4") << 16).view(np.uint8).reshape(-1, 4)
    with wave.open(str(path), "wb") as sound:
        sound.setparams((channels, width, rate, 0, "NONE", ""))
        sound.writeframes((words[:, 4 - width :] ^ np.uint8(128 * (width == 1))).tobytes())


def test_sounds(evaluate, tmp_path):
    model = handing_on(tmp_path / "ear.tflite", "int16", (1, 4), {"scale": 2**-15})
    for index, (peak, label) in enumerate(zip(BRIGHTEST, LABELS, strict=True)):
        codes, how = np.eye(4, dtype=int)[peak] * 20480 - 5120, (8000, 1 + index % 4, 1 + index % 2)
        write_sound(tmp_path / f"data/{label}/{index}.wav", codes, *how)
    assert evaluate(model, tmp_path / "data")["confusion"] == CONFUSION
    write_sound(tmp_path / "data/3/long.wav", [0, 0, 0, 900, 9000])
    assert "3/long.wav has 5 samples" in evaluate(model, tmp_path / "data", code=2)["error"]
    assert evaluate(model, tmp_path / "data", "--fit", "crop")["accuracy"] == 6 / 9
    write_sound(tmp_path / "data/3/long.wav", [0, 0, 0, 0, 0, 450, 900, 450], 16000)
    assert "--sample-rate" in evaluate(model, tmp_path / "data", code=2)["error"]
    assert evaluate(model, tmp_path / "data", "--sample-rate", 8000)["accuracy"] == 6 / 9
