"""Picking a few elements out of an ordinary DICOM header, for pydicom to interpret.

pydicom builds every nested sequence on its way through a file, which for an exam takes as long as the networks do.
Whatever is unusual or damaged is left to it. The tests hold the two against each other.
"""

from collections.abc import Container
from io import SEEK_CUR
from struct import Struct
from typing import IO

from pydicom.dataelem import RawDataElement
from pydicom.tag import BaseTag
from pydicom.uid import AllTransferSyntaxes, ImplicitVRLittleEndian
from pydicom.valuerep import EXPLICIT_VR_LENGTH_16, EXPLICIT_VR_LENGTH_32

PREAMBLE_BYTES = 128
MAGIC = b"DICM"
_LEAD = Struct("<HH2sH")
_META_GROUP = 0x0002
_ITEM_GROUP = 0xFFFE
_TRANSFER_SYNTAX = 0x0002_0010
_PIXEL_DATA = 0x7FE0_0010
_DELIMITERS = (0xFFFE_E00D, 0xFFFE_E0DD)
_UNDEFINED_LENGTH = 0xFFFF_FFFF
_LONGEST_WANTED_BYTES = 2**16
_SHORT_VRS = {vr.encode(): vr.value for vr in EXPLICIT_VR_LENGTH_16}
_LONG_VRS = {vr.encode(): vr.value for vr in EXPLICIT_VR_LENGTH_32}
_SYNTAXES = {uid.encode(): uid for uid in AllTransferSyntaxes if uid.is_little_endian and "Deflate" not in uid.name}


def skim(stream: IO[bytes], wanted: Container[int]) -> tuple[dict[BaseTag, RawDataElement], str] | None:
    """The wanted top-level elements and the transfer syntax, or None. The stream is left at the pixels' element."""
    stream.seek(PREAMBLE_BYTES)
    if stream.read(len(MAGIC)) != MAGIC:
        return None
    elements = {}
    syntax = None
    is_implicit = False
    depth = 0
    while len(lead := stream.read(_LEAD.size)) == _LEAD.size:
        group, number, code, length = _LEAD.unpack(lead)
        tag = group << 16 | number
        if tag == _PIXEL_DATA and depth == 0:
            stream.seek(-_LEAD.size, SEEK_CUR)
            return (elements, syntax) if syntax else None

        if group == _ITEM_GROUP or (is_implicit and group != _META_GROUP):
            vr = None
            length = int.from_bytes(lead[4:], "little")
        elif code in _SHORT_VRS:
            vr = _SHORT_VRS[code]
        elif code in _LONG_VRS:
            vr = _LONG_VRS[code]
            length = int.from_bytes(stream.read(4), "little")
        else:
            return None

        if depth == 0 and (tag in wanted or tag == _TRANSFER_SYNTAX):
            if length > _LONGEST_WANTED_BYTES:
                return None
            value = stream.read(length)
            if tag != _TRANSFER_SYNTAX:
                elements[BaseTag(tag)] = RawDataElement(BaseTag(tag), vr, length, value, 0, is_implicit, True)
            elif syntax := _SYNTAXES.get(value.rstrip(b"\0 ")):
                is_implicit = syntax == ImplicitVRLittleEndian
            else:
                return None
        elif length == _UNDEFINED_LENGTH:
            # The content of an element of unknown type is encoded in another way.
            if vr not in (None, "SQ"):
                return None
            depth += 1
        elif tag in _DELIMITERS:
            depth -= 1
        else:
            stream.seek(length, SEEK_CUR)
    return None
