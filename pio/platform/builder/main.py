"""Builds and uploads with `arenite build` and `arenite flash`, so the image is the very same."""

import shlex
import subprocess
from typing import Any

from SCons.Script import COMMAND_LINE_TARGETS, DefaultEnvironment

env = DefaultEnvironment()
folder = env.subst("$BUILD_DIR")


def arenite(command: str, *arguments: str) -> Any:
    def action(**_: Any) -> int:
        return subprocess.call([*env.PioPlatform().arenite(env["PIOENV"], command), *arguments])

    return env.VerboseAction(action, f"arenite {command}")


baud = env.GetProjectOption("custom_baud", None)
build = env.Alias(
    "buildprog", None, arenite("build", "-o", folder, *(["--baud", baud] if baud else []))
)
port = env.subst("$UPLOAD_PORT")
lines = env.GetProjectOption("upload_flags", [])
flags = [word for line in lines for word in shlex.split(line)]
flash = arenite("flash", "--firmware", folder, *(["--port", port] if port else []), *flags)
upload = env.Alias("upload", None if "nobuild" in COMMAND_LINE_TARGETS else build, flash)
env.AlwaysBuild(build, upload, env.Alias("nobuild"))
env.Alias("checkprogsize", build)  # the linker refuses an image that does not fit
env.Default(build)
