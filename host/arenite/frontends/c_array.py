"""Finds a model that is kept in a C or C++ file, as an array of bytes or as a string literal."""

import re
from collections.abc import Iterator
from functools import cache

from arenite.errors import InputError

SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc", ".ino")
_STRING = r'"(?:\\.|[^"\\\n])*"'
_NOT_CODE = re.compile(
    rf"//[^\n]*|/\*.*?(?:\*/|\Z)|({_STRING})|^[ \t]*#(?![ \t]*define)[^\n]*", re.S | re.M
)
_INITIALIZER = re.compile(r"\{([^{}]*)(\})?")
_LITERALS = re.compile(rf"(?:{_STRING}\s*)+")
_NAME = re.compile(r"(\w+)\s*(?:\[[^\]]*\][^\[\]]*|=\s*)$")
_BYTE = re.compile(r"\s*(-?)(0[xX][0-9a-fA-F]+|0[0-7]*|[1-9]\d{0,3})[uU]?\s*")
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]+|[0-7]{1,3}|.)", re.S)
_ESCAPED_LETTERS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))


def find_array(text: str, identifier: bytes) -> bytes | None:
    """The bytes of the one array that has `identifier` at index 4, however it is declared."""
    joined = re.sub(r"\\[ \t]*\r?\n", "", text)  # as the preprocessor joins continued lines
    with_strings = _NOT_CODE.sub(lambda match: match[1] or " ", joined)
    found = dict(_lists(_LITERALS.sub(" ", with_strings), identifier))
    found |= _strings(with_strings, identifier)
    if len(found) > 1:
        raise InputError(f"it holds several models: {', '.join(found.values())}. Keep one in it.")
    return next(iter(found), None)


def _name_before(match: re.Match[str]) -> str:
    declared = _NAME.search(match.string[max(0, match.start() - 300) : match.start()])
    return declared[1] if declared else "an array"


def _lists(code: str, identifier: bytes) -> Iterator[tuple[bytes, str]]:
    for match in _INITIALIZER.finditer(code):
        if [_byte(item) for item in match[1].split(",", 8)[4:8]] != list(identifier):
            continue
        name = _name_before(match)
        if not match[2]:
            raise InputError(f"the file ends inside {name}. Copy it again.")
        items = match[1].rstrip().removesuffix(",").split(",")
        values = list(map(cache(_byte), items))
        if None in values:
            index = values.index(None)
            found = items[index].strip()
            raise InputError(f"element {index} of {name} is {found!r:.40}, not a byte.")
        yield bytes(value or 0 for value in values), name


def _byte(item: str) -> int | None:
    if not (match := _BYTE.fullmatch(item)):
        return None
    sign, digits = match[1], match[2].lower()
    is_octal = digits.startswith("0") and not digits.startswith("0x")
    value = int(sign + digits, 8 if is_octal else 0)
    return value % 256 if -128 <= value < 256 else None


def _strings(code: str, identifier: bytes) -> Iterator[tuple[bytes, str]]:
    """Neighbouring literals are one string, but an escape ends with its own literal."""
    for match in _LITERALS.finditer(code):
        parts = (part[1:-1].encode() for part in re.findall(_STRING, match[0]))
        content = b"".join(_ESCAPE.sub(_unescaped, part) for part in parts)
        if content[4:8] == identifier:
            yield content, _name_before(match)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    if code[0] in b"01234567":
        return bytes([int(code, 8) % 256])
    if len(code) > 1:  # an x and hexadecimal digits
        return bytes([int(code[1:], 16) % 256])
    return bytes([_ESCAPED_LETTERS.get(code[0], code[0])])
