"""A firmware that runs the self-tests of several compiled models, and exits with 7 if all pass."""

from arenite.testing.golden_runs import SUITE
from support import SHAPES, run

MODELS = {
    "shapes": SHAPES,
    "real": SUITE / "layer_CONV_2D_float32.tflite",
    "scores": SUITE / "layer_SOFTMAX_float32.tflite",
    "words": SUITE / "tokenizer.tflite",
    "loop": SUITE / "while_growing.tflite",
    "codes": SUITE / "chain_quantize_pad_dequantize.tflite",
}
PASSED = 7
CALLER = "".join(f'#include "{name}.h"\n' for name in MODELS) + (
    "ARN_ALIGNED static uint8_t arena[1 << 16];\n"
    "int main(void) {\n    arn_model model;\n"
    + "".join(
        f"    if ({name}_init(&model, arena, sizeof arena) || {name}_self_test(&model))\n"
        f"        return {10 + number};\n"
        for number, name in enumerate(MODELS)
    )
    + f"    return {PASSED};\n}}\n"
)
M0, M4 = ["-mthumb", "-mcpu=cortex-m0plus"], ["-mthumb", "-mcpu=cortex-m4"]
HARD = ["-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"]
START = SHAPES.with_name("start.c")
LINK = [
    *("--specs=nano.specs", "--specs=rdimon.specs"),
    "-Wl,--gc-sections,-u,vectors,--section-start=.vectors=0,-Tdata=0x20000000",
]


def compile_all(cli, folder, *flags):
    """Unless the folder is there already."""
    if folder.exists():
        return folder
    for name, model in MODELS.items():
        assert cli("compile", model, "--name", name, "--self-test", "-o", folder, *flags).code == 0
    return folder


def emulate(elf, *flags, code=PASSED):
    """On a Cortex-M4, which also runs what was built for the cores below it."""
    qemu = ["qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-semihosting"]
    return run(*qemu, *flags, "-kernel", elf, code=code)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
