"""Ranges of bytes, and the alignment that every buffer has."""

from arenite.native import lib

Span = tuple[int, int]  # start and end


def divide_up(number: int, divisor: int) -> int:
    return (number + divisor - 1) // divisor


def round_up(number: int, step: int) -> int:
    return divide_up(number, step) * step


def align(size: int) -> int:
    return round_up(size, lib.ARN_ALIGNMENT)
