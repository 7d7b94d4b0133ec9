"""The pytest plugin. docs/testing.md describes it."""
