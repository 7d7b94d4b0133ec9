"""The two build steps that pyproject.toml cannot state: the cffi module, and shipping the C."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithSources(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            shipped = Path(self.build_lib, "arenite", "_sources")
            shutil.rmtree(shipped, ignore_errors=True)
            for folder in ("micro", "firmware", "boards"):
                shutil.copytree(folder, shipped / folder)


setup(cffi_modules=["host/native/build.py:builder"], cmdclass={"build_py": BuildWithSources})
