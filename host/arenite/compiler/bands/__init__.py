"""Runs a chain of layers depth first, a band of a few rows at a time, in much less memory."""
