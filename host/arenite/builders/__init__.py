"""Makes models from Python."""
