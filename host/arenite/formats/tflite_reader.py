"""Reads a .tflite file into a Graph."""

import struct
from pathlib import Path
from typing import Any

import tflite

from arenite.errors import InputError
from arenite.formats import c_array
from arenite.formats.options import SCHEMAS, camel_case
from arenite.graph import TYPES, Graph, Node, Quantization, Signature, Subgraph, TensorSpec

IDENTIFIER = b"TFL3"
SCHEMA_VERSION = 3
OPERATORS: dict[int, str] = tflite.BUILTIN_OPCODE2NAME


def read_model(path: Path) -> Graph:
    return parse_model(read_model_bytes(path))


def read_model_bytes(path: Path) -> bytes:
    """Those of a .tflite file, or of the array in a C file."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None
    if content[4:8] == IDENTIFIER:
        return content
    array = c_array.find_array(content.decode(errors="replace"), IDENTIFIER)
    if array is None and path.suffix.lower() in c_array.SUFFIXES:
        raise InputError(
            "no array in it holds a .tflite model. Give the file that has the model's bytes, not "
            "the one that declares them, saved as UTF-8."
        )
    return array or content


def parse_model(content: bytes) -> Graph:
    if content[4:8] != IDENTIFIER:
        found = f"starts with {content[:8]!r}" if content else "is empty"
        raise InputError(f"not a .tflite model: it {found}, with no 'TFL3' at byte 4.")
    try:
        return _Reader(content).graph()
    except (struct.error, IndexError, TypeError, ValueError):
        raise _damaged("an offset points outside the file") from None


def _damaged(cause: str) -> InputError:
    return InputError(f"the model is damaged or cut short: {cause}. Copy or convert it again.")


def _vector(table: Any, field: str) -> tuple[Any, ...]:
    present = getattr(table, f"{field}Length")()
    return tuple(getattr(table, f"{field}AsNumpy")().tolist()) if present else ()


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def _index(value: int, count: int, what: str) -> int:
    if not 0 <= value < count:
        raise _damaged(f"it refers to {what} {value}, and has {count}")
    return value


class _Reader:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.model = tflite.Model.GetRootAs(content)
        self.tensors: list[TensorSpec] = []

    def graph(self) -> Graph:
        if self.model.Version() != SCHEMA_VERSION:
            raise InputError(
                f"the model has schema version {self.model.Version()}; it needs "
                f"{SCHEMA_VERSION}. Convert it again with a current TensorFlow or LiteRT."
            )
        count = self.model.SubgraphsLength()
        if count == 0:
            raise _damaged("it has no subgraph")
        subgraphs = tuple(self.subgraph(self.model.Subgraphs(i)) for i in range(count))
        defined = map(self.model.SignatureDefs, range(self.model.SignatureDefsLength()))
        signatures = tuple(self.signature(table, subgraphs) for table in defined)
        return Graph(tuple(self.tensors), subgraphs, signatures)

    def signature(self, table: Any, subgraphs: tuple[Subgraph, ...]) -> Signature:
        index = _index(table.SubgraphIndex(), len(subgraphs), "subgraph")

        def side(field: str) -> dict[str, int]:
            entries = map(getattr(table, field), range(getattr(table, f"{field}Length")()))
            return {_text(e.Name()): subgraphs[index].tensors[e.TensorIndex()] for e in entries}

        return Signature(_text(table.SignatureKey()), index, side("Inputs"), side("Outputs"))

    def subgraph(self, table: Any) -> Subgraph:
        first, count = len(self.tensors), table.TensorsLength()
        self.tensors += [self.tensor(table.Tensors(i)) for i in range(count)]

        def tensor(index: int) -> int:
            return first + _index(index, count, "tensor")

        nodes = tuple(
            Node(
                self.operator(node.OpcodeIndex()),
                tuple(None if i == -1 else tensor(i) for i in _vector(node, "Inputs")),
                tuple(map(tensor, _vector(node, "Outputs"))),
                self.options(node),
            )
            for node in map(table.Operators, range(table.OperatorsLength()))
        )
        inputs, outputs = (tuple(map(tensor, _vector(table, f))) for f in ("Inputs", "Outputs"))
        return Subgraph(nodes, inputs, outputs, range(first, first + count))

    def options(self, node: Any) -> dict[str, Any] | bytes:
        schema, raw = SCHEMAS.get(self.operator(node.OpcodeIndex())), node.BuiltinOptions()
        if schema is None or raw is None or node.BuiltinOptionsType() != schema.number:
            return bytes(_vector(node, "CustomOptions"))
        table = getattr(tflite, schema.table)()
        table.Init(raw.Bytes, raw.Pos)

        def value(field: str, kind: type) -> Any:
            if kind is tuple:
                return _vector(table, field)
            found = getattr(table, field)()
            return _text(found) if kind is str else kind(found)

        return {name: value(camel_case(name), type(d)) for name, d in schema.fields.items()}

    def operator(self, index: int) -> str:
        code = self.model.OperatorCodes(_index(index, self.model.OperatorCodesLength(), "operator"))
        number = code.BuiltinCode()
        if number == tflite.BuiltinOperator.CUSTOM:
            return _text(code.CustomCode())
        return OPERATORS.get(number, f"builtin operator {number}")

    def tensor(self, table: Any) -> TensorSpec:
        name, shape = _text(table.Name()), _vector(table, "Shape")
        if not 0 <= table.Type() < len(TYPES):
            raise InputError(
                f"tensor {name!r} has type number {table.Type()}, which arenite does not know. "
                "Convert the model to int8 or float32."
            )
        if table.Sparsity() is not None:
            raise InputError(f"tensor {name!r} is sparse. Convert the model without sparsity.")
        return TensorSpec(
            name,
            TYPES[table.Type()],
            shape,
            self.quantization(table.Quantization(), name),
            self.data(table.Buffer()),
            flexible=-1 in _vector(table, "ShapeSignature"),
            variable=bool(table.IsVariable()),
            signature=_vector(table, "ShapeSignature") or None,
        )

    def quantization(self, table: Any, name: str) -> Quantization | None:
        scales = _vector(table, "Scale") if table is not None else ()
        if not scales:
            return None
        zero_points = _vector(table, "ZeroPoint") or (0,)
        if (scales, zero_points) == ((0,), (0,)):  # how some writers say "none"
            return None
        if len(zero_points) == 1:
            zero_points *= len(scales)
        if len(zero_points) != len(scales):
            raise _damaged(
                f"tensor {name!r} has {len(scales)} scales and {len(zero_points)} zero points"
            )
        return Quantization(scales, zero_points, table.QuantizedDimension())

    def data(self, index: int) -> bytes | None:
        if index == 0:  # reserved for tensors that have no data
            return None
        buffer = self.model.Buffers(_index(index, self.model.BuffersLength(), "buffer"))
        if buffer.Offset() > 1:  # kept after the flatbuffer
            start, end = buffer.Offset(), buffer.Offset() + buffer.Size()
            if end > len(self.content):
                raise _damaged(f"buffer {index} ends at byte {end} of {len(self.content)}")
            return self.content[start:end]
        return bytes(buffer.DataAsNumpy()) if buffer.DataLength() else None
