"""The real FFTs, and the Signal operators on either side of them."""

import numpy as np
import oracles
import pytest
from cases import Layer, cases, layer

from arenite import PrepareError, Tensor

# Every even length whose other factors are 3 and 5.
LENGTHS = sorted(2**a * 3**b * 5**c for a in range(1, 17) for b in range(10) for c in range(7))
TYPES = "int16 int32 float32"


def samples(make, shape):
    """Integers span their type, so that some butterflies overflow."""
    if make.dtype == "int32" and make.alone:
        return make.input(shape, draw=lambda: make.random.integers(-(2**31), 2**31, shape))
    return make.source(shape, {})


@cases(
    "SignalRfft",
    TYPES,
    suite={
        "op_{op}_{type}": {"length": 240, "shape": []},
        "op_{op}_int16_256": {"types": "int16", "length": 256, "row": 200, "shape": []},
    },
)
def test_rfft(make):
    length = make.pick("length", LENGTHS[1:30])
    outer, row = make.shape(0, 2), make.between(length // 2, length)
    source = samples(make, [*outer, make.pick("row", [row])])
    length = next(n for n in LENGTHS if n >= max(length, source.shape[-1]))
    output = make.moved(source, [*source.shape[:-1], length + 2])
    return Layer(
        [source], [output], {"T": make.dtype, "fft_length": length}, tolerance=0, steep=True
    )


@cases("SignalIrfft", TYPES, suite={"op_{op}_{type}": {"length": 240, "shape": []}})
def test_irfft(make):
    source = samples(make, [*make.shape(0, 2), make.pick("length", LENGTHS[1:30]) + 2])
    if source.shape[-1] - 2 not in LENGTHS[1:]:
        source = make.input([*source.shape[:-1], 10], {})
    *outer, length = *source.shape[:-1], source.shape[-1] - 2
    output = make.moved(source, [*outer, length])
    return Layer(
        [source], [output], {"T": make.dtype, "fft_length": length}, tolerance=0, steep=True
    )


@cases("SignalFftAutoScale", "int16")
def test_fft_auto_scale(make):
    shape, bits = [make.between(1, 12)], make.between(0, 16)
    choices = [*(make.values([8]) >> bits), *make.pick("ends", [[], [], [-32768]])]
    source = make.source(shape, {})
    if make.alone:
        source = make.input(shape, {}, draw=lambda: make.random.choice(choices, shape))
    return Layer(
        [source], [make.moved(source, source.shape), make.output([], dtype="int32")], invokes=4
    )


@cases("SignalEnergy", "int16")
def test_energy(make):
    source = make.source([2 * make.between(1, 12)], {})
    bins = source.shape[0] // 2
    start, end = sorted(make.between(0, bins, 2))

    def energies(spectrum):
        squares = np.square(spectrum[: 2 * bins].astype(np.int64)).reshape(bins, 2).sum(1)
        return np.pad(squares[start:end], (start, bins - end))

    options = {"start_index": start, "end_index": end}
    return Layer(
        [source], [make.output([bins], dtype="uint32")], options, oracles.formula(energies)
    )


def test_the_greatest_energy_does_not_overflow(runner):
    spectrum, output = Tensor(np.full(2, -32768, "int16")), Tensor.empty(None, "uint32")
    found = runner.run("SignalEnergy", spectrum, output=output, end_index=1)
    assert found.values.tolist() == [2**31]


@pytest.mark.oracle
@pytest.mark.parametrize("dtype", TYPES.split())
@pytest.mark.parametrize("operator", ["SignalRfft", "SignalIrfft"])
def test_long_transforms_are_exact(runner, operator, dtype):
    """Those of 12 times a number have twiddles that lie on a tie."""
    for length in 360, 400, 480, 512, 1500, 2048:
        made = layer(operator, dtype, length=length, shape=[])
        _, (inputs, *_), (expected, *_) = made.run()
        found = runner.run(operator, Tensor(inputs[0]), **made.options)
        assert found.values.tobytes() == expected[0].tobytes(), length


@pytest.mark.parametrize("length", [2, 4, 6, 10, 90, 1024, 39366, 65536])
def test_float_transforms_are_within_a_millionth_of_the_peak(runner, length):
    values, options = np.random.default_rng(length).normal(size=length), {"fft_length": length}
    spectrum = np.fft.rfft(values).view(np.float64)
    for operator, given, exact in (
        ("SignalRfft", values, spectrum),
        ("SignalIrfft", spectrum, values),
    ):
        found = runner.run(operator, Tensor(given, "float32"), **options).values
        assert np.abs(found - exact).max() < 1e-6 * np.abs(exact).max()


@pytest.mark.parametrize(
    ("operator", "given", "options", "words"),
    [
        ("SignalRfft", np.zeros(8, "int8"), {"fft_length": 8}, "float32, int32 or int16"),
        ("SignalRfft", np.zeros(9, "f"), {"fft_length": 8}, "fft_length is 8; it needs 9 or more"),
        ("SignalRfft", np.zeros(8, "f"), {"fft_length": 9}, "fft_length is 9"),
        ("SignalRfft", np.zeros(8, "f"), {"fft_length": 14}, "fft_length is 14"),
        ("SignalRfft", np.zeros(8, "f"), {"fft_length": 2**17}, "it needs 65536 or less"),
        ("SignalIrfft", np.zeros(8, "f"), {"fft_length": 8}, "8 on axis 0; it needs 10"),
        ("SignalIrfft", np.zeros(2, "f"), {"fft_length": 0}, "it needs 2 or more"),
    ],
)
def test_refusals(runner, operator, given, options, words):
    with pytest.raises(PrepareError, match=words):
        runner.run(operator, Tensor(given), **options)


@pytest.mark.parametrize(
    ("start", "end", "words"), [(0, 5, "end_index is 5"), (3, 2, "start_index is 3")]
)
def test_energies_lie_within_the_spectrum(runner, start, end, words):
    spectrum, options = Tensor(np.zeros(8, "int16")), {"start_index": start, "end_index": end}
    with pytest.raises(PrepareError, match=words):
        runner.run("SignalEnergy", spectrum, output=Tensor.empty(None, "uint32"), **options)
