"""Puts a firmware on a board."""
