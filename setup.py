"""What pyproject.toml cannot state: the cffi module and its flags, and shipping the C."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

# A fused multiply-add rounds once, so an Arm host would give other bits than an x86 one.
_GNU_FLAGS = ["-std=gnu11", "-ffp-contract=off"]
_FLAGS = {
    "msvc": ["/std:c11"],
    "mingw32": [*_GNU_FLAGS, "-O2", "-DMS_WIN64="],  # older Pythons define that only for MSVC
}


class BuildAsC11(build_ext):
    def build_extensions(self) -> None:
        for extension in self.extensions:
            extension.extra_compile_args += _FLAGS.get(self.compiler.compiler_type, _GNU_FLAGS)
        super().build_extensions()

    def get_libraries(self, ext: Any) -> list[str]:
        """MinGW would link to the DLL of one Python release, and not to that of the stable ABI."""
        if self.compiler.compiler_type == "mingw32" and ext.py_limited_api:
            return [":python3.dll"]
        return super().get_libraries(ext)


class BuildWithSources(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            shipped = Path(self.build_lib, "arenite", "_sources")
            shutil.rmtree(shipped, ignore_errors=True)
            for folder in ("micro", "firmware", "boards"):
                shutil.copytree(folder, shipped / folder)


options = {}
if not sysconfig.get_config_var("Py_GIL_DISABLED"):  # which has no stable ABI
    options["bdist_wheel"] = {"py_limited_api": "cp310"}
if sys.platform == "win32" and "gcc" in os.environ.get("CC", ""):
    options["build_ext"] = {"compiler": "mingw32"}

setup(
    cffi_modules=["host/native/build.py:builder"],
    cmdclass={"build_ext": BuildAsC11, "build_py": BuildWithSources},
    options=options,
)
