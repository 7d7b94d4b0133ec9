import pytest
from support.deployed import compile_all


@pytest.fixture(scope="session")
def compiled(cli, tmp_path_factory):
    """The folder of several models for a core. Copy it before you change it."""
    base = tmp_path_factory.getbasetemp()
    return lambda core: compile_all(cli, base / f"models for {core}", "--core", core)
