"""What the builder and the test runner share: which board, and the command that drives it."""

import os
import shutil
import sys
from pathlib import Path

from platformio.exception import UserSideException
from platformio.public import PlatformBase


class ArenitePlatform(PlatformBase):  # type: ignore[misc]
    def is_embedded(self) -> bool:
        return True

    def arenite(self, environment: str, command: str) -> list[str]:
        """The start of an `arenite` command line for an environment's board."""
        project = Path(self.config.path).parent
        places = [Path(sys.executable).parent, project / ".venv" / "bin", os.environ["PATH"]]
        program = shutil.which("arenite", path=os.pathsep.join(map(str, places)))
        if program is None:
            raise UserSideException("arenite is not on PATH. Run `pip install .` in its checkout.")
        board = self.config.get(f"env:{environment}", "custom_board", environment)
        return [program, command, "--board", board]
