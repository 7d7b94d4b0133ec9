"""A compiled folder works as it is in each build system.

Zephyr and ESP-IDF cannot be installed from a package, so they are mocks of their build rules.
"""

import shutil
import sys

import offline_platformio
import pytest
from support import ROOT, edit, other_tools, run
from support.deployed import CALLER, HARD, LINK, M4, PASSED, START, emulate, write

CROSS = [
    *("-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_C_COMPILER=arm-none-eabi-gcc"),
    *("-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY", "--no-warn-unused-cli"),
]
# Like STM32CubeMX's, it puts every object in one folder and finds each source by its name alone.
MAKEFILE = f"""
C_SOURCES = main.c {START} $(wildcard models/*.c)
ASM_SOURCES = $(wildcard models/*.S)
FLAGS = {" ".join([*M4, *HARD])} -Og -Imodels -ffunction-sections -fdata-sections
OBJECTS = $(addprefix build/,$(notdir $(C_SOURCES:.c=.o) $(ASM_SOURCES:.S=.o)))
vpath %.c $(sort $(dir $(C_SOURCES)))
vpath %.S $(sort $(dir $(ASM_SOURCES)))
build/firmware.elf: $(OBJECTS)
\tarm-none-eabi-gcc $(FLAGS) $^ {" ".join(LINK)} -o $@
build/%.o: %.c | build
\tarm-none-eabi-gcc -c $(FLAGS) $< -o $@
build/%.o: %.S | build
\tarm-none-eabi-gcc -x assembler-with-cpp -c $(FLAGS) $< -o $@
build:
\tmkdir build
"""
# The compiler is forced, so CMake learns nothing of its features. The core's flags are on
# zephyr_interface alone. A module's CMakeLists.txt is added with ZEPHYR_CURRENT_MODULE_DIR set, and
# the libraries that it declares are linked whole.
ZEPHYR = f"""
cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER_FORCED 1)
set(CMAKE_CXX_COMPILER_FORCED 1)
project(app C CXX ASM)
add_library(zephyr_interface INTERFACE)
target_compile_options(zephyr_interface INTERFACE {" ".join([*M4, *HARD])} -Os -Wall -Werror
    -fno-strict-aliasing -fno-common $<$<COMPILE_LANGUAGE:C>:-std=c99>)
target_link_options(zephyr_interface INTERFACE {" ".join([*M4, *HARD, *LINK])})
macro(zephyr_library_named name)
    add_library(${{name}} STATIC "")
    set_property(GLOBAL APPEND PROPERTY ZEPHYR_LIBS ${{name}})
    target_link_libraries(${{name}} PUBLIC zephyr_interface)
endmacro()
function(zephyr_include_directories)
    target_include_directories(zephyr_interface INTERFACE ${{CMAKE_CURRENT_SOURCE_DIR}}/${{ARGV}})
endfunction()
foreach(ZEPHYR_CURRENT_MODULE_DIR ${{EXTRA_ZEPHYR_MODULES}})
    file(STRINGS ${{ZEPHYR_CURRENT_MODULE_DIR}}/zephyr/module.yml folder REGEX "^  cmake: ")
    string(REPLACE "  cmake: " "" folder ${{folder}})
    add_subdirectory(${{ZEPHYR_CURRENT_MODULE_DIR}}/${{folder}} module)
endforeach()
get_property(libraries GLOBAL PROPERTY ZEPHYR_LIBS)
add_executable(app main.c {START})
target_link_libraries(app PRIVATE zephyr_interface
    -Wl,--whole-archive ${{libraries}} -Wl,--no-whole-archive)
"""
# A component's CMakeLists.txt is read twice: first by a script that only wants its requirements,
# where most commands are errors, and then to declare its library.
IDF_REQUIREMENTS = """
set(ESP_PLATFORM 1)
macro(idf_component_register)
    message("registered")
    return()
endmacro()
include(components/models/CMakeLists.txt)
"""
IDF = """
cmake_minimum_required(VERSION 3.16)
project(app C ASM)
set(ESP_PLATFORM 1)
function(idf_component_register)
    cmake_parse_arguments(_ "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
    add_library(__idf_models STATIC ${__SRCS})
    target_include_directories(__idf_models PUBLIC ${__INCLUDE_DIRS})
endfunction()
add_compile_options(-march=rv32imc -mabi=ilp32 --specs=picolibc.specs -Og -Wall -Werror=all -Wextra
    -fstrict-volatile-bitfields -fno-jump-tables -fno-tree-switch-conversion)
add_link_options(-march=rv32imc -mabi=ilp32 --specs=picolibc.specs
    -Wl,--defsym=__flash_size=1M,--defsym=__ram_size=256K)
add_subdirectory(components/models)
add_executable(app main.c)
target_link_libraries(app __idf_models)
"""


def cmake(project, *settings):
    assert "Warning" not in run("cmake", "-S", project, "-B", project / "build", *settings)
    run("cmake", "--build", project / "build")
    return project / "build"


def has_fast_loops(elf):
    """The portable twin has the same name, so look for an instruction that only ours has."""
    return "smlad" in run("arm-none-eabi-objdump", "--disassemble=arn_gemm_dsp", elf)


def test_a_flat_object_makefile(compiled, tmp_path):
    shutil.copytree(compiled("cortex-m4"), tmp_path / "models")
    write(tmp_path, {"main.c": CALLER, "Makefile": MAKEFILE})
    run("make", cwd=tmp_path)
    emulate(tmp_path / "build/firmware.elf")
    assert has_fast_loops(tmp_path / "build/firmware.elf")


def test_cmake_and_a_self_test_that_fails(compiled, tmp_path):
    folder = shutil.copytree(compiled("generic"), tmp_path / "models")
    lists = "cmake_minimum_required(VERSION 3.13)\nproject(product CXX)\nadd_subdirectory(models)\n"
    lists += "add_executable(product main.cpp)\ntarget_link_libraries(product arenite::models)\n"
    write(tmp_path, {"main.cpp": CALLER, "CMakeLists.txt": lists})
    run(cmake(tmp_path) / "product", code=PASSED)
    edit(folder / "arenite_runtime.c", "acc->a +=", "acc->a -=")
    run(cmake(tmp_path) / "product", code=11)


def test_cmake_builds_the_assembly_with_the_c_flags(compiled, tmp_path):
    folder = shutil.copytree(compiled("cortex-m4"), tmp_path / "models")
    built = cmake(folder, *CROSS, f"-DCMAKE_C_FLAGS={' '.join(M4)}")
    assert has_fast_loops(built / "libarenite_models.a")
    sections = run("arm-none-eabi-size", "-A", built / "libarenite_models.a").split()
    assert ".text.arn_status_text" in sections  # which the linker can then drop


def test_cmake_with_a_compiler_that_is_forced_and_named_as_stm32cubemx_does(compiled, tmp_path):
    folder = shutil.copytree(compiled("cortex-m4"), tmp_path / "models")
    forced = ["-DCMAKE_C_COMPILER_FORCED=TRUE", "-DCMAKE_C_COMPILER_ID=GNU"]
    built = cmake(folder, *CROSS, *forced, f"-DCMAKE_C_FLAGS={' '.join(M4)}")
    assert has_fast_loops(built / "libarenite_models.a")


@pytest.mark.parametrize("as_module", [True, False])
def test_zephyr(compiled, tmp_path, as_module):
    folder = shutil.copytree(compiled("cortex-m4"), tmp_path / "models")
    by_hand = "add_subdirectory(models)\ntarget_link_libraries(app PRIVATE arenite::models)\n"
    write(tmp_path, {"main.c": CALLER, "CMakeLists.txt": ZEPHYR if as_module else ZEPHYR + by_hand})
    modules = [f"-DEXTRA_ZEPHYR_MODULES={folder}"] if as_module else []
    built = cmake(tmp_path, *CROSS, *modules)
    emulate(built / "app")
    assert has_fast_loops(built / "app")


@pytest.mark.slow
def test_the_test_server_takes_zephyrs_flags(tmp_path):
    ours = f'add_subdirectory("{ROOT}" arenite)\ntarget_link_libraries(app PRIVATE arenite::server)'
    write(tmp_path, {"main.c": "int main(void) { return 0; }", "CMakeLists.txt": ZEPHYR + ours})
    built = cmake(tmp_path, *CROSS)
    for library in "server", "micro":
        tags = run("arm-none-eabi-readelf", "-A", built / f"arenite/libarenite_{library}.a")
        assert {line for line in tags.splitlines() if "CPU_arch:" in line} == {
            "  Tag_CPU_arch: v7E-M"
        }


def test_esp_idf(compiled, tmp_path):
    shutil.copytree(compiled("rv32imc"), tmp_path / "components/models")
    write(tmp_path, {"main.c": CALLER, "CMakeLists.txt": IDF, "early.cmake": IDF_REQUIREMENTS})
    assert run("cmake", "-P", "early.cmake", cwd=tmp_path) == "registered\n"
    built = cmake(tmp_path, *CROSS, "-DCMAKE_C_COMPILER=riscv64-unknown-elf-gcc")
    assert " T shapes_self_test" in run("riscv64-unknown-elf-nm", built / "app")


@pytest.mark.slow
def test_the_pico_sdk(compiled, tmp_path):
    shutil.copytree(compiled("cortex-m0plus"), tmp_path / "models")
    lists = f"""
        cmake_minimum_required(VERSION 3.13)
        include({other_tools.pico_sdk()}/pico_sdk_init.cmake)
        project(app C CXX ASM)
        pico_sdk_init()
        add_subdirectory(models)
        add_executable(app main.c)
        target_link_libraries(app pico_stdlib arenite::models)
        target_link_directories(app PRIVATE .)
    """
    # Nothing here calls the C++ library, whose package is very large.
    write(tmp_path, {"main.c": CALLER, "CMakeLists.txt": lists, "libstdc++.a": "!<arch>\n"})
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-DPICO_NO_PICOTOOL=1")
    run("cmake", "--build", tmp_path / "build", timeout=900)
    listed = run("arm-none-eabi-nm", "-l", tmp_path / "build/app.elf")
    assert " T shapes_self_test" in listed
    assert "arenite_loops.S" in listed
    assert "arn_status_text" not in listed  # which nothing calls


def test_platformio(compiled, tmp_path):
    shutil.copytree(compiled("generic"), tmp_path / "lib/models")
    platform = offline_platformio.host_platform(tmp_path)
    files = {
        "platformio.ini": f"[env:host]\nplatform = symlink://{platform}\n",
        "src/main.cpp": CALLER,
    }
    write(tmp_path, files)
    environment = offline_platformio.environment(tmp_path)
    run(sys.executable, "-m", "platformio", "run", cwd=tmp_path, env=environment)
    run(tmp_path / ".pio/build/host/program", code=PASSED)
