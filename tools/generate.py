"""Rewrites the files that follow from the kernels' sources and from the operators' tests."""

import operator_table
import record_suite

from arenite import paths
from arenite.registry import STORED_REGISTRY, built_in_definitions, registry_source
from arenite.testing.golden_runs import SUITE

if __name__ == "__main__":
    registry = registry_source(built_in_definitions().values())
    (paths.SOURCES / STORED_REGISTRY).write_text(registry, "utf-8")
    record_suite.record(SUITE)
    operator_table.PAGE.write_text(operator_table.page(), "utf-8")
