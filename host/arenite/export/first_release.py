"""The files that the first release copied into a compiled folder, with no mark to know them by."""

from pathlib import Path

_BY_FOLDER = {
    "abi": "kernel.h model.h program.h status.h",
    "arch": "assembly.h features.h intrinsics.h loops.h scalar.h",
    "arch/dsp": "finish.h lanes.h product.h rows.S taps.S tiles.S widen.S",
    "arch/helium": "loops.S move.h",
    "arch/portable": "integer.h lanes.h loops.c move.h product.h real.h",
    "arch/thumb1": "product.h rows.S scale.S taps.S",
    "arch/thumb2": "integer.h real.h",
    "core": "activation.c crc.c describe.c describe.h exponential.c exponential.h invoke.c "
    "load.c log.c lookup.c lookup.h network.h prepare.c quantized.c require.c "
    "rescale.c rescale.h reset.c scaling.c scaling.h self_test.c setup.c status.c "
    "tensor.c walk.c walk.h window.c window.h",
    ".": "kernel.h ops.h program.h",
    "ops": "arithmetic.c comparison.c dequantize.c filter.c filter.h gather.c packing.c "
    "packing.h pad.c parts.c patch.c patch.h pool.c quantize.c rectifiers.c reduce.c "
    "registry.c resize.c rows.c select.c shape.c softmax.c taps.c tiles.c unary.c "
    "whitespace_tokenizer.c",
    "runtime": "defer.c flow.c heap.c heap.h",
}
FILES = [
    Path("arenite", folder, name) for folder, names in _BY_FOLDER.items() for name in names.split()
]
