import pytest


@pytest.fixture
def evaluate(cli_json):
    return lambda *words, code=0: cli_json("evaluate", *words, code=code)
