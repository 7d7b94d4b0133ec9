"""Finds a model that is kept as an array in a C or C++ file."""

import re

from arenite.errors import InputError

SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc", ".ino")
_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|^[ \t]*#[^\n]*', re.S | re.M)
_INITIALIZER = re.compile(r"\{([^{}]*)(\})?")
_NAME = re.compile(r"(\w+)\s*\[[^\]]*\][^\[\]]*$")
_BYTE = re.compile(r"\s*(-?)(0[xX][0-9a-fA-F]+|0[0-7]*|[1-9]\d{0,3})[uU]?\s*")


def find_array(text: str, identifier: bytes) -> bytes | None:
    """The bytes of the one array that has `identifier` at index 4, however it is declared."""
    code, found = _NOT_CODE.sub(" ", text), {}
    for match in _INITIALIZER.finditer(code):
        if [_byte(item) for item in match[1].split(",", 8)[4:8]] != list(identifier):
            continue
        declared = _NAME.search(code[max(0, match.start() - 300) : match.start()])
        name = declared[1] if declared else "an array"
        if not match[2]:
            raise InputError(f"the file ends inside {name}. Copy it again.")
        items = match[1].rstrip().removesuffix(",").split(",")
        known = {item: _byte(item) for item in set(items)}
        for index, item in enumerate(items if None in known.values() else ()):
            if known[item] is None:
                raise InputError(f"element {index} of {name} is {item.strip()!r:.40}, not a byte.")
        found[bytes(known[item] or 0 for item in items)] = name
    if len(found) > 1:
        raise InputError(f"it holds several models: {', '.join(found.values())}. Keep one in it.")
    return next(iter(found), None)


def _byte(item: str) -> int | None:
    if not (match := _BYTE.fullmatch(item)):
        return None
    sign, digits = match[1], match[2].lower()
    value = int(sign + digits, 16 if digits[:2] == "0x" else 8 if digits[0] == "0" else 10)
    return value % 256 if -128 <= value < 256 else None
