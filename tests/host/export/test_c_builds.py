"""A compiled folder gives the same bits however a user builds it."""

import shutil
import sys

import offline_platformio
import pytest
from support import SHAPES, WARNINGS, run

from arenite.testing.golden_runs import SUITE

MODELS = {
    "shapes": SHAPES,
    "real": SUITE / "layer_CONV_2D_float32.tflite",
    "scores": SUITE / "layer_SOFTMAX_float32.tflite",
    "words": SUITE / "tokenizer.tflite",
    "loop": SUITE / "while_growing.tflite",
}
CALLER = "".join(f'#include "{name}.h"\n' for name in MODELS) + (
    "alignas(16) static uint8_t arena[1 << 16];\n"
    "int main() {\n    arn_model model;\n"
    + "".join(
        f"    if ({name}_init(&model, arena, sizeof arena) || {name}_self_test(&model))\n"
        f"        return {10 + number};\n"
        for number, name in enumerate(MODELS)
    )
    + "    return 7;\n}\n"
)
M4 = ["-mthumb", "-mcpu=cortex-m4"]
HARD = ["-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"]


@pytest.fixture(scope="module")
def compiled(cli, tmp_path_factory):
    def folder(core):
        made = tmp_path_factory.getbasetemp() / f"models for {core}"
        for name, model in MODELS.items() if not made.exists() else ():
            flags = ["--core", core, "--name", name, "--self-test", "-o", made]
            assert cli("compile", model, *flags).code == 0
        return made

    return folder


@pytest.mark.parametrize(
    "flags",
    [
        ["-O0", *HARD],
        ["-Os", "-mfloat-abi=soft"],
        ["-O2", "-flto", *HARD, '-DARN_CODE_SECTION=".text.fast"'],
    ],
    ids=lambda flags: flags[0],
)
def test_on_a_cortex_m4_under_gnu11_with_a_cpp_caller(compiled, tmp_path, flags):
    folder = compiled("cortex-m4")
    (tmp_path / "main.cpp").write_text(CALLER)
    gcc = ["arm-none-eabi-gcc", *M4, *flags, *WARNINGS, "-I", folder, "-ffunction-sections"]
    assert not run(*gcc, "-std=c++17", "-fno-exceptions", "-c", "main.cpp", cwd=tmp_path)
    said = run(
        *(*gcc, "-std=gnu11", "main.o", SHAPES.with_name("start.c"), *folder.rglob("*.[cS]")),
        *("--specs=nano.specs", "--specs=rdimon.specs"),
        "-Wl,--gc-sections,-u,vectors,--section-start=.vectors=0",
        cwd=tmp_path,
    )
    assert not said
    qemu = ["qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-semihosting"]
    run(*qemu, "-kernel", tmp_path / "a.out", code=7)


def test_from_cmake_and_a_self_test_that_fails(compiled, tmp_path):
    folder = shutil.copytree(compiled("generic"), tmp_path / "models")
    (tmp_path / "main.cpp").write_text(CALLER)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(product CXX)\nadd_subdirectory(models)\n"
        "add_executable(product main.cpp)\ntarget_link_libraries(product arenite::models)\n"
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "build/product", code=7)
    kernel = folder / "arenite/ops/conv/conv.c"
    kernel.write_text(kernel.read_text().replace("total.real +=", "total.real -="))
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "build/product", code=11)


def test_cmake_builds_the_assembly_with_the_c_flags(compiled, tmp_path):
    settings = {
        "SYSTEM_NAME": "Generic",
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "C_COMPILER": "arm-none-eabi-gcc",
        "C_FLAGS": " ".join(M4),
    }
    defines = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
    assert "Warning" not in run("cmake", "-S", compiled("cortex-m4"), "-B", tmp_path, *defines)
    run("cmake", "--build", tmp_path)
    assert "T arn_gemm_dsp" in run("arm-none-eabi-nm", tmp_path / "libarenite_models.a")


def test_as_a_platformio_library(compiled, tmp_path):
    shutil.copytree(compiled("generic"), tmp_path / "lib/models")
    platform = tmp_path / "platform"
    for name, text in {
        "platform/platform.json": '{"name":"host","title":"","version":"1.0.0","packages":{}}',
        "platform/builder/main.py": 'env = DefaultEnvironment()\nenv.Tool("cc")\nenv.Tool("c++")\n'
        "Default(env.BuildProgram())\n",
        "platformio.ini": f"[env:host]\nplatform = symlink://{platform}\n",
        "src/main.cpp": CALLER,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    offline_platformio.use_local_scons(platform, tmp_path)
    environment = offline_platformio.environment(tmp_path)
    run(sys.executable, "-m", "platformio", "run", cwd=tmp_path, env=environment)
    run(tmp_path / ".pio/build/host/program", code=7)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-mthumb", "-mcpu=cortex-m0plus"], "shapes was compiled for cortex-m4"),
        (["-mthumb", "-mcpu=cortex-m3"], "shapes was compiled for cortex-m4"),
        ([*M4, "-ffast-math"], "only without -ffast-math"),
    ],
)
def test_a_wrong_build_is_an_error(compiled, flags, words):
    folder = compiled("cortex-m4")
    gcc = ["arm-none-eabi-gcc", "-fsyntax-only", "-I", folder]
    assert words in run(*gcc, *flags, folder / "shapes.c", code=1)


def test_weights_and_hot_code_go_to_the_sections_named(compiled, tmp_path):
    folder = compiled("cortex-m4")
    names = {"ARN_WEIGHTS": ".qspi", "REAL_WEIGHTS": ".dtcm", "ARN_CODE": ".itcm"}
    defines = [f'-D{macro}_SECTION="{name}"' for macro, name in names.items()]
    sources = {"shapes.c": ".qspi", "real.c": ".dtcm", "arenite/ops/conv/conv.c": ".itcm"}
    sources["arenite/ops/conv/loops/gemm_dsp.S"] = ".itcm"
    for source, section in sources.items():
        gcc = ["arm-none-eabi-gcc", *M4, *defines, "-I", folder, "-o", tmp_path / "a.o"]
        run(*gcc, "-c", folder / source)
        listed = run("arm-none-eabi-size", "-A", tmp_path / "a.o").split()
        assert [name for name in names.values() if name in listed] == [section]
