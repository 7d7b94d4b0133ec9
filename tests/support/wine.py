"""A real Windows Python and a real Windows GCC under Wine, set up once in build/wine."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import requires
from pathlib import Path, PureWindowsPath

from filelock import FileLock
from packaging.requirements import Requirement

from support import ROOT, need, run

HOME = ROOT / "build/wine"
PYTHON, PREFIX = HOME / "python", HOME / "prefix"
USER = HOME / "Łucja 山田"  # whose name is not in the code page
SITE, TEMP = USER / "site", USER / "temp"
VERSION = "3.11"  # later ones need calls that Wine 8 lacks
SETTINGS = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # Wine's own C library crashes numpy, and its debugger and installers would wait for a user.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,mscoree,mshtml=d",
    "LC_ALL": "C.UTF-8",  # for file names. The code page is then 1252.
}
_NOT_SOURCE = shutil.ignore_patterns(
    *(".*", "build", "dist", "docs", "tests", "tools", "*.so", "*.egg-info", "__pycache__")
)
# pyserial looks this function up as it is imported, and Wine lacks it.
_STUB = "import ctypes; ctypes.WinDLL.CM_MapCrToWin32Err = staticmethod(lambda *codes: 0)\n"


def windows_path(path):
    return str(PureWindowsPath("Z:/", *Path(path).parts[1:]))


def environment(**more):
    folders = [PYTHON, PYTHON / "Library/bin", PYTHON / "Library/mingw-w64/bin"]
    path = ";".join(map(windows_path, folders))
    kept = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    ours = {"PYTHONPATH": windows_path(SITE), "ARENITE_CACHE": windows_path(USER / "cache")}
    return kept | SETTINGS | {"WINEPATH": path} | ours | more


def python(*arguments, code=0, cwd=None, timeout=900, **variables):
    """Returns the finished process, whose output is bytes."""
    done = subprocess.run(
        ["wine", PYTHON / "python.exe", *map(str, arguments)],
        input=b"",
        capture_output=True,
        cwd=cwd,
        env=environment(**variables),
        timeout=timeout,
    )
    said = done.stdout[-4000:] + done.stderr[-12000:]
    assert done.returncode == code, said.decode("cp1252", "replace")
    return done


def arenite(*arguments, **options):
    return python("-m", "arenite", *arguments, **options)


def install():
    """Builds a wheel of the checkout there, as a user with MinGW would, and installs it. That is
    done again only when the checkout changes. Returns the wheel."""
    need("wine", "micromamba")
    HOME.parent.mkdir(exist_ok=True)
    with FileLock(f"{HOME}.lock", timeout=3600), tempfile.TemporaryDirectory() as scratch:
        _set_up()
        checkout = Path(shutil.copytree(ROOT, Path(scratch, "checkout"), ignore=_NOT_SOURCE))
        files = sorted(file for file in checkout.rglob("*") if file.is_file())
        contents = [(file.relative_to(checkout), file.read_bytes()) for file in files]
        stamp = USER / hashlib.sha256(repr(contents).encode()).hexdigest()
        if not stamp.exists():
            shutil.rmtree(USER, ignore_errors=True)
            TEMP.mkdir(parents=True)
            pip = ("-m", "pip", "--no-cache-dir", "--disable-pip-version-check")
            offline = ("--no-index", "--no-deps")
            building = ("--no-build-isolation", "--wheel-dir", windows_path(USER), ".")
            python(*pip, "wheel", *offline, *building, cwd=checkout, CC="gcc")
            wheel = next(USER.glob("*.whl"))
            python(*pip, "install", *offline, "--target", SITE.name, wheel.name, cwd=USER)
            stamp.touch()
    return next(USER.glob("*.whl"))


def _set_up():
    wanted = [r for r in map(Requirement, requires("arenite")) if not r.marker]
    packages = sorted([*map(str, wanted), "colorama"])  # which pytest needs only on Windows
    stamp, state = HOME / "packages.txt", "\n".join(packages)
    if stamp.is_file() and stamp.read_text() == state:
        return
    shutil.rmtree(HOME, ignore_errors=True)
    run(
        *("micromamba", "create", "--yes", "--prefix", PYTHON, "--platform", "win-64"),
        *("--override-channels", "--channel", "conda-forge", "--root-prefix", HOME / "mamba"),
        *(f"python={VERSION}", "m2w64-gcc"),
        env=os.environ | {"CONDA_OVERRIDE_WIN": "10"},
        timeout=900,
    )
    # Packages for any system land in lib, which Windows cannot tell from Lib.
    site = PYTHON / "Lib/site-packages"
    shutil.rmtree(PYTHON / "lib")
    run(
        *(sys.executable, "-m", "pip", "install", "--target", site, "--no-compile"),
        *("--platform", "win_amd64", "--python-version", VERSION, "--only-binary", ":all:"),
        *(*packages, "pip", "setuptools"),
        timeout=900,
    )
    (site / "wine.pth").write_text(_STUB)
    run("wine", "winecfg", "-v", "win10", env=environment(), timeout=600)
    stamp.write_text(state)
