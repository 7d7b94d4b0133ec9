"""Writes a Graph as a .tflite file, so that other runtimes can run it."""

from collections.abc import Sequence

import flatbuffers
import numpy as np
from flatbuffers import number_types

from arenite.frontends.tflite import schema
from arenite.frontends.tflite.versions import oldest_version
from arenite.ir.graph import TYPES, Graph, Node, TensorSpec
from arenite.ir.operators import BUILT_IN

_CODES = {name: number for number, name in schema.OPERATORS.items()}
_LAST_SHORT_CODE = 127  # the schema's first field for an operator's code is one byte
_DATA_ALIGNMENT = 16
_NUMBER_TYPES = {
    "bool": number_types.BoolFlags,
    "int8": number_types.Int8Flags,
    "uint8": number_types.Uint8Flags,
    "int32": number_types.Int32Flags,
    "uint32": number_types.Uint32Flags,
    "int64": number_types.Int64Flags,
    "float32": number_types.Float32Flags,
}


def write_model(graph: Graph, description: str = "") -> bytes:
    """The description lies at the file's start."""
    return _Writer(graph).finish(description)


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.builder = flatbuffers.Builder(1024)
        self.operators = list(dict.fromkeys(node.operator for node in graph.nodes.values()))
        self.buffers = [self.table("Buffer")]

    def table(self, kind: str, /, **fields: int | None) -> int:
        """A field is a number, the offset of what is already written, or None to leave it out."""
        self.builder.StartObject(schema.SLOT_COUNTS[kind])
        for name, value in fields.items():
            if value is not None:
                slot, dtype, default = schema.FIELDS[kind][name]
                if dtype in _NUMBER_TYPES:
                    self.builder.PrependSlot(_NUMBER_TYPES[dtype], slot, value, default)
                else:
                    self.builder.PrependUOffsetTRelativeSlot(slot, value, 0)
        return int(self.builder.EndObject())

    def numbers(self, values: Sequence[float], dtype: str = "int32") -> int:
        return int(self.builder.CreateNumpyVector(np.array(values, dtype)))

    def tables(self, offsets: Sequence[int]) -> int:
        self.builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return int(self.builder.EndVector())

    def tensor(self, spec: TensorSpec) -> int:
        if spec.data:
            self.builder.Prep(_DATA_ALIGNMENT, len(spec.data))
            self.buffers.append(self.table("Buffer", data=self.builder.CreateByteVector(spec.data)))
        quantization = None
        if spec.quantization:
            quantization = self.table(
                "QuantizationParameters",
                scale=self.numbers(spec.quantization.scales, "float32"),
                zero_point=self.numbers(spec.quantization.zero_points, "int64"),
                quantized_dimension=spec.quantization.axis,
            )
        return self.table(
            "Tensor",
            name=self.builder.CreateString(spec.name),
            type=TYPES.index(spec.dtype),
            shape=self.numbers(spec.shape),
            shape_signature=self.numbers([-1] * len(spec.shape)) if spec.flexible else None,
            is_variable=spec.variable,
            buffer=len(self.buffers) - 1 if spec.data else 0,
            quantization=quantization,
        )

    def options(self, node: Node) -> dict[str, int | None]:
        """The fields of the node's Operator table that hold its options."""
        if isinstance(node.options, bytes):
            stored = self.builder.CreateByteVector(node.options) if node.options else None
            return {"custom_options": stored}
        kind, fields = schema.OPTIONS_TABLES[node.operator], {}
        for name, default in BUILT_IN[node.operator].items():
            value = node.options[name]
            if isinstance(default, tuple):
                value = self.numbers(value, schema.FIELDS[kind][name].type.strip("[]"))
            elif isinstance(default, str):
                value = self.builder.CreateString(value)
            fields[name] = value
        union = schema.UNION_OF[kind]
        return {
            union: self.table(kind, **fields),
            f"{union}_type": schema.UNIONS[union].index(kind),
        }

    def subgraph(self, index: int) -> int:
        subgraph, owned = self.graph.subgraphs[index], self.graph.owned(index)

        def local(tensors: Sequence[int | None]) -> int:
            return self.numbers([-1 if t is None else t - owned.start for t in tensors])

        specs = [self.graph.tensors[t] for t in owned]

        def intermediates(node: Node) -> int | None:
            """LiteRT's integer LSTM needs five, of which the last is quantized as its output."""
            if node.operator != "UNIDIRECTIONAL_SEQUENCE_LSTM" or not node.outputs:
                return None
            result = self.graph.tensors[node.outputs[0]]
            if not result.quantization:
                return None
            specs.extend([TensorSpec("", "float32", (0,))] * 4)
            specs.append(TensorSpec("", result.dtype, (0,), result.quantization))
            return self.numbers(range(len(specs) - 5, len(specs)))

        nodes = [
            self.table(
                "Operator",
                opcode_index=self.operators.index(node.operator),
                inputs=local(node.inputs),
                outputs=local(node.outputs),
                intermediates=intermediates(node),
                **self.options(node),
            )
            for node in subgraph.nodes
        ]
        return self.table(
            "SubGraph",
            tensors=self.tables([self.tensor(spec) for spec in specs]),
            operators=self.tables(nodes),
            inputs=local(subgraph.inputs),
            outputs=local(subgraph.outputs),
        )

    def code(self, operator: str) -> int:
        number = _CODES.get(operator, _CODES["CUSTOM"])
        return self.table(
            "OperatorCode",
            builtin_code=number,
            version=oldest_version(operator),
            deprecated_builtin_code=min(number, _LAST_SHORT_CODE),
            custom_code=None if operator in _CODES else self.builder.CreateString(operator),
        )

    def finish(self, description: str) -> bytes:
        subgraphs = [self.subgraph(index) for index in range(len(self.graph.subgraphs))]
        model = self.table(
            "Model",
            version=schema.VERSION,
            operator_codes=self.tables([self.code(operator) for operator in self.operators]),
            subgraphs=self.tables(subgraphs),
            buffers=self.tables(self.buffers),
            description=self.builder.CreateString(description) if description else None,
        )
        self.builder.Finish(model, schema.IDENTIFIER)
        return bytes(self.builder.Output())
