"""Element-wise layers and activations."""

from families.choices import ANY, Choices, Row, Tile

_ROWS: Choices = {"shape": [[37], [3, 11], [2, 5, 9], [2, 150]]}  # with whole tiles and a rest

LEADS: dict[str, Choices] = {
    **{f"{operator}.s16x4": {"shape": [[3, 173], [520]]} for operator in ("LOGISTIC", "TANH")},
    **dict.fromkeys(("linear", "scaled", "s16x2", "s32x4", "runs"), _ROWS),
    **{f"{variant}_broadcast": _ROWS for variant in ("linear", "scaled", "s16x2", "f32x4")},
}

ORDINARY: dict[str, Choices] = {
    "QUANTIZE": ANY | {"scale": [None, 0.05], "zero_point": [-128]},
    "SOFTMAX": {
        "source": [(1, 1000), (50, 12), (16, 64)],
        "beta": [1.0],
        "scale": [0.03, 0.06, 0.1],
    },
}

_RUN = {"shape": (1, Tile(8))}

UKERNELS = [
    Row("helium", "steps", "ADD.linear", _RUN),
    Row("helium", "steps", "MUL.scaled", _RUN),
    Row("helium", "steps", "SUB.s16x2", _RUN, "int16"),
    Row("helium", "steps", "PRELU.s16x2", _RUN, "int16"),
]
