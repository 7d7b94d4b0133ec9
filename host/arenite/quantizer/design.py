"""The type of every node and tensor."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from arenite.ir.graph import Graph, Node
from arenite.quantizer import portability
from arenite.quantizer.editing import activations, computing_nodes, key, operand, reals
from arenite.quantizer.layers import has_weights
from arenite.quantizer.links import Links
from arenite.quantizer.observing import Observed
from arenite.quantizer.rules import Rule, rule_of

PRECISIONS = ("int8", "int16", "float32")  # from the narrowest


@dataclass(frozen=True)
class Choice:
    dtype: str
    reason: str = ""  # why it is not the type that was asked for
    rule: Rule = field(default_factory=Rule)


@dataclass(frozen=True)
class Design:
    """A float graph, with all that is decided before its scales and weights are worked out."""

    graph: Graph
    observed: Observed
    activations: str
    wider: Mapping[int, Choice] = field(default_factory=dict)  # the nodes that need more bits
    int4: frozenset[int] = frozenset()  # the layers with such weights
    headroom: bool = False  # whether int8 ranges go beyond what was seen
    # By node and type. They do not depend on values, so every later design shares them.
    _rules: dict[tuple[int, str], Rule | None] = field(default_factory=dict)

    def widened(self, nodes: Mapping[int, Choice]) -> "Design":
        return replace(self, wider={**self.wider, **nodes})

    @cached_property
    def links(self) -> Links:
        return Links(self.graph)

    @cached_property
    def nodes(self) -> list[Node]:
        """Those that compute, and have a float tensor."""
        return [node for node in computing_nodes(self.graph) if reals(self.graph, node.tensors)]

    def rule(self, node: Node, dtype: str) -> Rule | None:
        example = self.observed.examples.get(key(node))
        if example is None:
            return None
        if (key(node), dtype) not in self._rules:
            self._rules[key(node), dtype] = rule_of(self.graph, node, example, dtype)
        return self._rules[key(node), dtype]

    def keeps_codes(self, node: Node) -> bool:
        rule = self.rule(node, "int8")
        return rule is not None and rule.keeps_codes

    def precision(self, node: Node) -> str:
        """The type that the node should have, though it may lack a kernel for that."""
        return self.wider[key(node)].dtype if key(node) in self.wider else self.activations

    @cached_property
    def choices(self) -> dict[int, Choice]:
        """By node."""
        return {key(node): self._choose(node) for node in self.nodes}

    def _choose(self, node: Node) -> Choice:
        wanted = self.wider.get(key(node), Choice(self.activations))
        if wanted.dtype == "float32":
            return wanted
        if key(node) not in self.observed.examples:
            return Choice("float32", "no sample reaches it")
        reason = ""
        # Weights, and tables such as embeddings, are better in int8 than in float32.
        has_table = not activations(self.graph, node.inputs)
        dtypes = [wanted.dtype]
        if wanted.dtype != "int8" and (has_table or has_weights(self.graph.tensors, node)):
            dtypes.append("int8")
        for dtype in dtypes:
            objection = portability.objection(node, dtype)
            if not objection and (rule := self.rule(node, dtype)):
                if portability.must_keep_scale(node):
                    rule = replace(rule, tied=((0, 1),))
                return Choice(dtype, reason or wanted.reason, rule)
            reason = reason or objection or f"it has no {dtype} form"
        return Choice("float32", reason)

    @cached_property
    def types(self) -> dict[int, str]:
        """By tensor. One that is received has the widest precision that any reader wants."""
        graph, alike = self.graph, self.links.alike
        levels: dict[int, int] = {}

        def raise_to(tensor: int, level: int) -> None:
            levels[alike[tensor]] = max(level, levels.get(alike[tensor], 0))

        for tensor in self.observed.extremes:
            raise_to(tensor, PRECISIONS.index(self.activations))
        for node in self.nodes:
            if key(node) in self.observed.examples:
                for tensor in activations(graph, node.inputs):
                    raise_to(tensor, PRECISIONS.index(self.precision(node)))
        for _ in graph.subgraphs:  # as deep as they can nest
            for sent, received in self.links.sends():
                raise_to(sent, levels.get(alike[received], 0))
        reached = {alike[tensor] for tensor in self.observed.extremes}
        known = (t for t in range(len(graph.tensors)) if alike[t] in reached)
        found = {tensor: PRECISIONS[levels[alike[tensor]]] for tensor in known}
        for node in self.nodes:
            found |= dict.fromkeys(reals(graph, node.outputs), self.choices[key(node)].dtype)
        return found

    def output_type(self, tensor: int) -> str:
        """For an output of the model."""
        makers = [node for node in self.nodes if tensor in node.outputs]
        if not makers or makers[0].operator in portability.FLOAT_OUTPUTS:
            return self.type_of(tensor)
        return self.precision(makers[0])

    def type_of(self, tensor: int) -> str:
        return self.types.get(tensor, "float32")

    def weight_type(self, node: Node) -> str:
        return "int4" if key(node) in self.int4 else "int8"

    def layers_for_int4(self) -> dict[int, list[Node]]:
        """By their weights. A layer that was found to need 16 bits is not among them."""
        found: dict[int, list[Node]] = {}
        for node in self.nodes:
            is_plain = self.choices[key(node)].dtype == self.activations
            if node.operator in portability.INT4_LAYERS and is_plain:
                found.setdefault(operand(node, 1), []).append(node)
        return found
