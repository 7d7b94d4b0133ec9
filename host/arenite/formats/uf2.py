"""Writes UF2, the format that some boot loaders take on their USB drive."""

import struct

_BLOCK = struct.Struct("<8I476sI")
_PAYLOAD = 256
_FIRST_MAGIC, _SECOND_MAGIC, _FINAL_MAGIC = 0x0A324655, 0x9E5D5157, 0x0AB16F30
_HAS_FAMILY = 0x2000


def to_uf2(address: int, image: bytes, family: int) -> bytes:
    """Leaves no gap and no short block, which the RP2040's boot loader would get wrong. `family`
    names the kind of chip, or is 0."""
    starts = range(0, len(image), _PAYLOAD)
    flags = _HAS_FAMILY if family else 0
    blocks = []
    for number, start in enumerate(starts):
        header = flags, address + start, _PAYLOAD, number, len(starts), family
        payload = image[start : start + _PAYLOAD].ljust(_PAYLOAD, b"\xff")
        blocks.append(_BLOCK.pack(_FIRST_MAGIC, _SECOND_MAGIC, *header, payload, _FINAL_MAGIC))
    return b"".join(blocks)
