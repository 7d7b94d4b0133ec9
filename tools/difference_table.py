"""The tables in docs/from-tflite-micro.md of where other runtimes' results differ from ours."""

from pathlib import Path

from pages import rewritten

from arenite.testing.known_differences import KNOWN

PAGE = Path(__file__).resolve().parents[1] / "docs/from-tflite-micro.md"


def _sentence(text: str) -> str:
    """Names of types keep their case."""
    return text if text.startswith("int") else text[0].upper() + text[1:]


def table(oracle: str) -> str:
    rows = (f"| {k.case} | {_sentence(k.there)} | {_sentence(k.here)} |\n" for k in KNOWN[oracle])
    return "| Case | There | Here |\n|---|---|---|\n" + "".join(rows)


def page() -> str:
    sections = {f"tools/generate writes this, for {oracle}": table(oracle) for oracle in KNOWN}
    return rewritten(PAGE, sections)
