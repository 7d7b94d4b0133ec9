from cases import Layer, cases
from windows import SMALL, window

SUITE = {
    "layer_{op}_{type}": SMALL | {"channels": 4},
    **{f"layer_{{op}}_int8_{n}": SMALL | {"types": "int8", "channels": n} for n in (5, 8)},
}


@cases("AVERAGE_POOL_2D MAX_POOL_2D", "int8 uint8 float32", SUITE, common=True)
def test_pool(make):
    source, taps, made, options = window(
        make, make.pick("channels", [1, 2, 4, 5, 8, 12]), dilated=False
    )
    options |= {"filter_height": taps[0], "filter_width": taps[1]}
    return Layer([source], [make.moved(source, [*made, source.shape[3]])], options)
