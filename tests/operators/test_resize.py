from cases import Layer, cases


@cases("RESIZE_NEAREST_NEIGHBOR", "int8 uint8 int16 float32", {"layer_{op}_{type}": {}})
def test_resize_nearest_neighbor(make):
    source = make.source([make.between(1, 2), *make.between(1, 8, 2), make.between(1, 4)])
    size = make.between(1, 12, 2)
    options = make.pick("mode", [{}, {"align_corners": 1}, {"half_pixel_centers": 1}])
    output = make.moved(source, [source.shape[0], *size, source.shape[3]])
    return Layer([source, size], [output], dict(options), tolerance=0)
