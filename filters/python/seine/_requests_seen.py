"""Reads `requests.seen`, where Scrapy's own filter keeps a job's fingerprints.

Scrapy long wrote each as a line of hex, and now writes its length in two bytes, high one first, and then
its bytes. A job that outlived the change holds both, so the form is told for each record.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

_MAX_LINE = 1 << 16
# A length of up to 2,303 begins with a byte below the tab, as no line does.
_FIRST_BYTE_OF_TEXT = b"\t"
_NOT_TEXT = re.compile(rb"[\x00-\x1f]")
_OTHER_FILES = {
    codecs.BOM_UTF16_LE: "is in UTF-16. Save it as UTF-8",
    codecs.BOM_UTF16_BE: "is in UTF-16. Save it as UTF-8",
    b"\x1f\x8b": "is compressed. Unpack it",
}


def read_fingerprints(path: Path) -> Iterator[bytes]:
    """Yields each in hex. A last one that a kill cut short is left out, or matches no request."""
    with path.open("rb") as file:
        start = file.peek(3)[:3]
        if start[:2] in _OTHER_FILES:
            raise ValueError(f"{path} {_OTHER_FILES[start[:2]]}")
        if start == codecs.BOM_UTF8:
            file.read(3)
        while first := file.read(1):
            if first < _FIRST_BYTE_OF_TEXT:
                size = int.from_bytes(first + file.read(1), "big")
                fingerprint = file.read(size)
                if fingerprint and len(fingerprint) == size:
                    yield fingerprint.hex().encode()
            elif first != b"\n":
                line = first + file.readline(_MAX_LINE)
                text = line.strip()
                if len(line) > _MAX_LINE or _NOT_TEXT.search(text):
                    raise ValueError(f"{path} holds no fingerprint at byte {file.tell() - len(line)}: it is "
                                     "damaged, or its lines end in neither LF nor CRLF")
                if text:
                    yield text
