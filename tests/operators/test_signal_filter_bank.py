"""The Signal operators that turn a spectrum's energies into features."""

import math

import numpy as np
import oracles
import pytest
from cases import Layer, cases

from arenite import KernelError, PrepareError, Tensor
from arenite.builders.draft import single_operator


def levels(make, count):
    """Unsigned values of every magnitude."""
    bits = np.iinfo(make.dtype).bits

    def draw():
        values = make.random.integers(0, 2**bits, count, make.dtype)
        return values >> make.random.integers(0, bits, count, make.dtype)

    return make.input([count], draw=draw)


def channels_of(make):
    return levels(make, make.between(1, 24)) if make.alone else make.source([1])


@cases("SignalFilterBank", "uint32")
def test_filter_bank(make):
    source, channels, weights = channels_of(make), make.between(1, 6), make.between(1, 30)
    (bins,) = source.shape
    widths = make.between(0, min(bins, weights), channels + 1)
    starts = [[make.between(0, count - width) for width in widths] for count in (bins, weights)]
    tables = [*make.values([2, weights], "int16"), *np.array([*starts, widths], "int16")]
    output = make.output([channels], dtype="uint64")
    return Layer([source, *tables], [output], {"num_channels": channels})


@cases("SignalFilterBankSquareRoot", "uint64")
def test_square_root(make):
    source = channels_of(make)
    shift = make.input([], dtype="int32", draw=lambda: make.pick("shift", [0, 0, 1, 7, 15, 31]))
    return Layer([source, shift], [make.output(source.shape, dtype="uint32")])


@cases("SignalFilterBankSpectralSubtraction", "uint32")
def test_spectral_subtraction(make):
    source, bits = channels_of(make), make.pick("bits", [0, 8, 14, 14, 30])
    options = {
        "num_channels": source.shape[0],
        "clamping": make.pick("clamping", [False, True]),
        "smoothing_bits": make.pick("smoothing_bits", [0, 3, 10, 31]),
        "spectral_subtraction_bits": bits,
        "min_signal_remaining": make.between(0, 2**bits),
    }
    for which in "", "alternate_":
        options[f"{which}smoothing"] = share = make.between(0, 2**bits)
        options[f"{which}one_minus_smoothing"] = 2**bits - share
    return Layer([source], [make.output(source.shape) for _ in range(2)], options, invokes=5)


@cases("SignalPCAN", "uint32")
def test_pcan(make):
    source = channels_of(make)
    inputs = [source, levels(make, source.shape[0]), make.values([125], "int16")]
    options = {"snr_shift": make.pick("snr_shift", [0, 6, 6, 12, 20, 40])}
    return Layer(inputs, [make.output(source.shape)], options)


@cases("SignalFilterBankLog", "uint32")
def test_log(make):
    source = channels_of(make)
    options = {
        "input_correction_bits": make.pick("correction", [0, 3, 3, 10, 31]),
        "output_scale": make.pick("scale", [1, 64, 64, 1600, 2900, 100_000]),
    }
    return Layer([source], [make.output(source.shape, dtype="int16")], options)


def logarithms(runner, values, scale):
    output, options = Tensor.empty(None, "int16"), {"output_scale": scale}
    return runner.run("SignalFilterBankLog", Tensor(values), output=output, **options).values


@pytest.mark.oracle
def test_every_entry_of_the_logarithms_table(runner):
    """At a scale of 65536, the result is the low 16 bits of the logarithm."""
    values = (np.arange(128, 256, dtype="uint32") << np.uint32([[0], [1], [2], [3]])).ravel()
    options = {"input_correction_bits": 0, "output_scale": 65536}
    output = Tensor.empty(values.shape, "int16")
    expected = oracles.micro(
        *single_operator("SignalFilterBankLog", [Tensor(values)], [output], options)
    )
    assert (expected < 32767).reshape(4, -1).any(0).all()
    np.testing.assert_array_equal(logarithms(runner, values, 65536), expected)


def test_the_logarithm_is_within_its_stated_error(runner):
    values = np.geomspace(1, 2**32 - 1, 1500).astype("uint32")
    assert np.abs(logarithms(runner, values, 1400) - 1400 * np.log(values)).max() < 4


def roots(runner, squares, shift):
    inputs = Tensor(np.array(squares, "uint64")), Tensor(np.int32(shift))
    return runner.run("SignalFilterBankSquareRoot", *inputs, output=Tensor.empty(None, "uint32"))


def test_square_roots_round_to_nearest_but_stay_within_half_the_bits(runner):
    squares = [n * n + n + more for n in (0, 1, 255, 65534, 65536, 2**32 - 2) for more in (0, 1)]
    expected = [(math.isqrt(4 * square) + 1) // 2 for square in squares]
    found = roots(runner, [*squares, 2**32 - 1, 2**32, 2**64 - 1], 0).values.tolist()
    assert found == [*expected, 2**16 - 1, 2**16, 2**32 - 1]


@pytest.mark.parametrize("shift", [-1, 32])
def test_a_square_root_cannot_be_shifted_past_its_bits(runner, shift):
    with pytest.raises(KernelError, match=f"is {shift}; it needs"):
        roots(runner, [4], shift)


def bank(runner, first_bins, first_weights, widths, given=np.array):
    tables = [given(np.int16(table)) for table in (first_bins, first_weights, widths)]
    inputs = (
        Tensor(np.uint32([1, 10, 100, 1000])),
        np.int16([1, 2, 3]),
        np.int16([4, 5, 6]),
        *tables,
    )
    output = Tensor.empty([1], "uint64")
    return runner.run("SignalFilterBank", *inputs, output=output, num_channels=1)


def test_bands_may_be_given_at_run_time(runner):
    assert bank(runner, [0, 2], [0, 2], [2, 1], Tensor).values.tolist() == [4 + 50 + 300]
    with pytest.raises(KernelError, match="is 4; it needs 3 or less"):
        bank(runner, [0, 4], [0, 2], [2, 1], Tensor)


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (([0, 3], [0, 1], [2, 2]), "is 3; it needs 2 or less"),
        (([0, 2], [-1, 1], [2, 2]), "is -1; it needs 0 or more"),
        (([0, 0], [0, 0], [2, 4]), "is 4; it needs 3 or less"),
        (([0, 0], [0, 0], [2]), "1 elements; it needs 2"),
    ],
)
def test_bands_lie_within_the_spectrum_and_the_weights(runner, tables, words):
    with pytest.raises(PrepareError, match=words):
        bank(runner, *tables)


@pytest.mark.parametrize(
    ("noise", "gains", "shift", "words"),
    [(3, 125, 6, "3 elements"), (4, 124, 6, "it needs 125"), (4, 125, 64, "snr_shift is 64")],
)
def test_what_pcan_refuses(runner, noise, gains, shift, words):
    inputs = Tensor(np.zeros(4, "uint32")), np.zeros(noise, "uint32"), np.zeros(gains, "int16")
    with pytest.raises(PrepareError, match=words):
        runner.run("SignalPCAN", *inputs, snr_shift=shift)
