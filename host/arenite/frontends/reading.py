"""Gives a model's file to the front end that can read it."""

from pathlib import Path

from arenite.errors import InputError
from arenite.formats.files import read_bytes
from arenite.frontends.tflite.reader import parse_model, read_model_bytes
from arenite.frontends.tflite.schema import IDENTIFIER
from arenite.ir.graph import Graph

SUFFIXES = (".tflite", ".onnx")
_ONNX_START = b"\x08"  # protobuf's tag for the version, which is a model's first field
_NOT_ONNX = {
    b"version https://git-lfs": "It is a Git LFS pointer: run `git lfs pull`.",
    b"PK": "It is a zip archive, as `torch.save` writes: use `torch.onnx.export`.",
}


def _is_onnx(content: bytes, path: Path | None) -> bool:
    suffix = path.suffix.lower() if path else ""
    looks_so = content.startswith(_ONNX_START) and suffix != ".tflite"
    return content[4:8] != IDENTIFIER and (suffix == ".onnx" or looks_so)


def read_graph(path: Path) -> Graph:
    return parse_graph(read_content(path), path)


def read_content(path: Path) -> bytes:
    return read_bytes(path) if path.suffix.lower() == ".onnx" else read_model_bytes(path)


def parse_graph(content: bytes, path: Path | None = None, channels_last: bool = False) -> Graph:
    if not _is_onnx(content, path):
        return parse_model(content)
    for start, hint in _NOT_ONNX.items():
        if content.startswith(start):
            raise InputError(f"not an ONNX model. {hint}")
    try:
        import onnx  # noqa: F401, since it is optional and slow to import
    except ImportError:
        raise InputError(
            "reading an ONNX model needs the onnx package. Install arenite with "
            "its extra named onnx, as by `pip install '.[onnx]'` in its checkout."
        ) from None
    from arenite.frontends.onnx.reader import parse_onnx

    return parse_onnx(content, path.absolute().parent if path else None, channels_last)
