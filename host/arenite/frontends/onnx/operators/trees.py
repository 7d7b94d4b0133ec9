"""Ensembles of decision trees. One loop takes all the trees down a level at each turn."""

from typing import NamedTuple

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import (
    add,
    binary,
    cast,
    mul,
    reduce,
    sub,
    unary,
)
from arenite.frontends.onnx.building.control import Values, scan
from arenite.frontends.onnx.building.draft import require_within_limits
from arenite.frontends.onnx.building.movement import gathered, joined
from arenite.frontends.onnx.building.values import Value, reshaped
from arenite.frontends.onnx.call import Call, lowers
from arenite.frontends.onnx.operators.scikit_learn import (
    best_label,
    class_labels,
    features,
    floats,
    transformed,
)

_TESTS = {
    "BRANCH_LEQ": "LESS_EQUAL", "BRANCH_LT": "LESS", "BRANCH_GTE": "GREATER_EQUAL",
    "BRANCH_GT": "GREATER", "BRANCH_EQ": "EQUAL", "BRANCH_NEQ": "NOT_EQUAL",
}  # fmt: skip


class _Forest(NamedTuple):
    numbers: dict[tuple[int, int], int]  # of each node, from its tree and its id there
    children: Array  # of each node: for false, and for true. A leaf's are itself.
    roots: Array
    depth: int


def _forest(call: Call) -> _Forest:
    trees = call["nodes_treeids"]
    numbers = {key: k for k, key in enumerate(zip(trees, call["nodes_nodeids"], strict=True))}
    rows = zip(
        trees,
        call["nodes_modes"],
        call["nodes_falsenodeids"],
        call["nodes_truenodeids"],
        strict=True,
    )
    children = np.array([
        (k, k) if mode == "LEAF" else (numbers[tree, if_false], numbers[tree, if_true])
        for k, (tree, mode, if_false, if_true) in enumerate(rows)
    ])  # fmt: skip
    is_branch = np.array(call["nodes_modes"]) != "LEAF"
    level = roots = np.unique(trees, return_index=True)[1]
    depth = seen = 0
    while is_branch[level].any():
        level, depth = children[level[is_branch[level]]].ravel(), depth + 1
        if (seen := seen + level.size) > 2 * len(trees):
            raise InputError("its nodes do not form trees. Export the model again.")
    return _Forest(numbers, children, roots, depth)


def _leaves(call: Call, forest: _Forest) -> Value:
    """The leaf that each sample reaches in each tree."""
    call.has_no_effect("nodes_hitrates", "nodes_hitrates_as_tensor")  # hints for other runtimes
    x, modes = features(call), set(call["nodes_modes"]) - {"LEAF"} or {"BRANCH_LEQ"}
    if len(modes) > 1 or not modes <= _TESTS.keys():
        raise InputError(f"it mixes the tests {sorted(modes)}. Train it on numeric features only.")
    columns = np.where(np.array(call["nodes_modes"]) == "LEAF", 0, call["nodes_featureids"])
    if not 0 <= columns.min() <= columns.max() < x.shape[1]:
        raise InputError(f"it reads more than {x.shape[1]} features. Check the inputs' shapes.")
    rows = call.constant(np.arange(0, x.size, x.shape[1])[:, None], "int32")
    thresholds, test = floats(call, "nodes_values"), _TESTS[modes.pop()]
    if_missing = np.array(call.get("nodes_missing_value_tracks_true", []), "float32")

    def turn(_: Value, state: Values) -> tuple[Values, Values]:
        (nodes,) = state
        positions = add(gathered(call.constant(columns, "int32"), nodes, 0), rows)
        found = gathered(reshaped(x, [x.size]), positions, 0)
        is_true = binary(test, found, gathered(thresholds, nodes, 0))
        if if_missing.any():
            is_tracked = binary("GREATER", gathered(call.constant(if_missing), nodes, 0), 0)
            is_missing = binary("LOGICAL_AND", binary("NOT_EQUAL", found, found), is_tracked)
            is_true = binary("LOGICAL_OR", is_true, is_missing)
        slots = add(mul(nodes, 2), cast(is_true, "int32"))
        return [gathered(call.constant(forest.children.ravel(), "int32"), slots, 0)], []

    require_within_limits((x.shape[0], forest.roots.size), "int32")
    roots = call.constant(np.tile(forest.roots, (x.shape[0], 1)), "int32")
    if not forest.depth:
        return roots
    (leaves,), _ = scan(call.draft, range(forest.depth), [roots], turn)
    return leaves


def _leaf_values(call: Call, kind: str, ids: Array, count: int) -> Value:
    """As [samples, trees, count]."""
    forest = _forest(call)
    require_within_limits((len(forest.children), count), "float32")
    table = np.zeros((len(forest.children), count), "float32")
    keys = zip(call[f"{kind}_treeids"], call[f"{kind}_nodeids"], strict=True)
    np.add.at(
        table, (np.array([forest.numbers[key] for key in keys]), ids), call[f"{kind}_weights"]
    )
    return gathered(call.constant(table), _leaves(call, forest), 0)


def _with_base(call: Call, scores: Value) -> Value:
    return add(scores, floats(call, "base_values")) if call.get("base_values") else scores


@lowers("TreeEnsembleRegressor")
def _regressor(call: Call) -> Value:
    values = _leaf_values(call, "target", np.array(call["target_ids"]), call["n_targets"])
    is_sum = call.choice("aggregate_function", ("SUM", "AVERAGE")) == "SUM"
    scores = reduce("SUM" if is_sum else "MEAN", values, [1], keep=False)
    return transformed(call, _with_base(call, scores))


@lowers("TreeEnsembleClassifier")
def _classifier(call: Call) -> Values:
    """With two classes, the leaves may hold only the second's probability, or its logit."""
    labels, ids = class_labels(call, "classlabels_int64s"), np.array(call["class_ids"])
    is_single = labels.size == 2 and np.ptp(ids) == 0
    if is_single:
        values = _leaf_values(call, "class", np.zeros_like(ids), 1)
    else:
        values = _leaf_values(call, "class", ids, labels.size)
    scores = _with_base(call, reduce("SUM", values, [1], keep=False))
    if is_single:
        is_probability = min(call["class_weights"]) >= 0 and call["post_transform"] == "NONE"
        scores = joined([sub(1, scores) if is_probability else unary("NEG", scores), scores], 1)
    return [best_label(labels, scores), transformed(call, scores)]
