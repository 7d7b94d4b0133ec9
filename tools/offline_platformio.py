"""Lets `pio` run with no internet, for the tests. Users who are online need none of this."""

import json
import os
import shutil
from importlib.util import find_spec
from pathlib import Path


def environment(folder: Path) -> dict[str, str]:
    return {
        **os.environ,
        "PLATFORMIO_CORE_DIR": str(folder / "core"),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    }


def use_local_scons(platform: Path, folder: Path) -> None:
    """Points a platform at a package made of this Python's SCons, in place of the download."""
    package = folder / "scons"
    if not package.exists():
        spec = find_spec("SCons")
        assert spec is not None
        shutil.copytree(Path(str(spec.origin)).parent, package / "SCons")
        (package / "package.json").write_text('{"name": "tool-scons", "version": "4.41101.0"}')
        (package / "scons.py").write_text("import SCons.Script.Main\nSCons.Script.Main.main()\n")
    manifest = json.loads((platform / "platform.json").read_bytes())
    manifest["packages"]["tool-scons"] = {"owner": "platformio", "version": f"symlink://{package}"}
    (platform / "platform.json").write_text(json.dumps(manifest))


def host_platform(folder: Path) -> Path:
    """Writes a platform in `folder` that builds for this machine, as the registry's native does."""
    platform = folder / "native"
    (platform / "builder").mkdir(parents=True)
    manifest = {"name": "local", "title": "", "version": "1.0.0", "packages": {}}
    (platform / "platform.json").write_text(json.dumps(manifest))
    (platform / "builder/main.py").write_text(
        'env = DefaultEnvironment()\nenv.Tool("gcc")\nenv.Tool("g++")\n'
        "Default(env.BuildProgram())\n"
    )
    use_local_scons(platform, folder)
    return platform
