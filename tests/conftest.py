import contextlib
import io
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import ROOT, missing, native_server

from arenite.cli.main import main

_STEADY = {
    "derandomize": True,
    "database": None,
    "deadline": None,
    "suppress_health_check": list(HealthCheck),
}
settings.register_profile("long", max_examples=250, **_STEADY)
settings.register_profile("host", max_examples=100, **_STEADY)
settings.register_profile("short", max_examples=50, **_STEADY)
settings.register_profile("board", max_examples=8, **_STEADY)
settings.load_profile("host")


def pytest_addoption(parser):
    parser.addoption(
        "--all", action="store_true", help="add the slow tests, and draw more examples"
    )


def pytest_configure(config):
    if config.option.all and not config.option.hypothesis_profile:
        settings.load_profile("long")


def pytest_collection_modifyitems(config, items):
    if not config.option.all:
        slow = [item for item in items if item.get_closest_marker("slow")]
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)


@pytest.fixture(scope="session")
def goldens():
    folder = Path(os.environ.get("ARENITE_GOLDENS", ROOT.parent / "shared" / "goldens"))
    if not folder.is_dir():
        missing("other people's goldens are not here; set ARENITE_GOLDENS to their folder")
    return folder


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture(scope="session")
def cli():
    """Runs the command in this process."""

    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                code = main([str(argument) for argument in arguments])
            except SystemExit as stop:
                code = stop.code
        return Outcome(code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def cli_json(cli):
    """Runs the command with --json, checks its exit code, and gives the document."""

    def run(*arguments, code=0):
        outcome = cli(*arguments, "--json")
        assert outcome.code == code, outcome.err
        return json.loads(outcome.out)

    return run


@pytest.fixture(scope="session")
def sketch(tmp_path_factory):
    """The Arduino sketch as a program on stdin and stdout, built with sanitizers."""
    return native_server.build(tmp_path_factory.mktemp("sketch"))


@pytest.fixture(autouse=True)
def plugged_in(monkeypatch):
    """The USB ports that arenite sees. No test sees this machine's own."""
    ports = []
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: list(ports))
    return ports
