"""Readers of labelled data, which hold one sample at a time."""
