import numpy as np
import pytest
from support.boards import connected
from support.tamper import tampering

import arenite
from arenite import InputError, KernelError, KernelRunner, PrepareError, Tensor, assert_close

VALUES = np.arange(80, dtype=np.int8).reshape(2, 40)


@pytest.fixture(scope="module", params=[None, "microbit"])
def target(request):
    with connected(request.param) as opened:
        yield opened


def pad(target=None, **options):
    return KernelRunner("PAD", [Tensor(VALUES), [[1, 1], [1, 1]]], target=target, **options)


def test_prepare_then_invoke(target):
    q = {"dtype": "int8", "scale": 0.5, "zero_point": -3}
    kernel = KernelRunner(
        "PADV2",
        inputs=[
            Tensor.quantize([[1, 2], [3, 4]], **q),
            Tensor.constant([[1, 1], [0, 2]]),
            Tensor.quantize([42], **q),
        ],
        outputs=[Tensor.empty((4, 4), **q)],
        target=target,
    )
    kernel.prepare()
    (padded,) = kernel.invoke()
    assert kernel.variant == "PADV2.tuned"
    assert_close(
        padded.dequantize(), np.pad([[1, 2], [3, 4]], [[1, 1], [0, 2]], constant_values=42)
    )


def test_invoking_twice_gives_equal_results_and_leaves_the_first_alone(target):
    kernel, other = pad(target), KernelRunner("PAD", [Tensor([9.0]), [[3, 3]]], target=target)
    first, _, second = kernel.invoke()[0], other.invoke(), kernel.invoke()[0]
    assert not np.shares_memory(first.values, second.values)
    for padded in first, second:
        assert_close(padded, np.pad(VALUES, 1))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (
            {"tail": +1},
            r'PAD.tuned wrote outside its buffers, 1 byte\(s\) past the end of tensor "output0"',
        ),
        ({"tail": -1}, r'skips part of "output0".*\n  at \[3, 41\]'),
        ({"lead": -80}, 'gets "output0" wrong when it overlaps the input'),
    ],
)
def test_a_kernel_that_breaks_its_contract_fails(target, fault, words):
    with tampering(**fault), pytest.raises(KernelError, match=words):
        pad(target).invoke()


def test_a_kernel_that_changes_its_input_fails(monkeypatch):
    host = arenite.connect()
    invoke = host.invoke
    monkeypatch.setattr(
        host, "invoke", lambda *what, **how: (invoke(*what, **how), host.write(0, VALUES + 1))[0]
    )
    with pytest.raises(KernelError, match='changed its input "input0"'):
        pad(host).invoke()


def test_the_target_itself_prepares_reference_kernels(target, monkeypatch):
    verdicts = []
    prepare = target.prepare
    monkeypatch.setattr(target, "prepare", lambda: verdicts.append("prepare") or prepare())
    kernel = KernelRunner("PAD", [Tensor([1]), [[-1, 0]]], target=target, kernels="reference")
    for step in kernel.prepare, kernel.invoke:
        with pytest.raises(PrepareError, match="negative padding -1"):
            step()
    assert verdicts == ["prepare", "prepare"]


def test_unknown_operators_and_variants_list_the_choices():
    with pytest.raises(InputError, match=r"no kernel for pad .* Did you mean PAD\?"):
        KernelRunner("pad", [Tensor([1])]).prepare()
    with pytest.raises(InputError, match="Choose from: tuned, reference"):
        pad(kernels="fast").prepare()


def test_python_numbers_get_the_types_that_models_use():
    dtypes = [Tensor(v).dtype.name for v in ([1], [2**31], [1.0], [True], np.int8([1]))]
    assert dtypes == ["int32", "int64", "float32", "bool", "int8"]
    assert Tensor(np.array([1], ">i2")).values.tobytes() == b"\1\0"


@pytest.mark.parametrize(
    ("values", "dtype"), [([200], "int8"), ([1.5], "int32"), ([2], "bool"), ([2.0**63], "int64")]
)
def test_a_value_is_never_cut_to_fit(values, dtype):
    with pytest.raises(ValueError, match=f"element 0 is .*, but {dtype} takes whole numbers"):
        Tensor(values, dtype)


def test_every_public_name_exists():
    assert all(getattr(arenite, name) for name in arenite.__all__)
