"""Bytes to text, in a way that can be reversed exactly."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
DECLARED = re.compile(rb"""\A(?:.*\n)?[ \t]*(?:#|<\?xml).*?coding[:=][ \t]*["']?([-\w.]+)""")
CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")


@dataclass(frozen=True)
class Encoding:
    codec: str
    bom: bytes = b""

    @property
    def errors(self) -> str:
        """A byte that does not decode is carried through as a lone surrogate, and written back as it was."""
        return "surrogatepass" if self.codec.startswith(("utf-16", "utf-32")) else "surrogateescape"

    def decode(self, data: bytes) -> str:
        return data.removeprefix(self.bom).decode(self.codec, self.errors)

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self.errors)


def detect(data: bytes) -> Encoding | None:
    """None means binary. "ascii" means some 8-bit encoding that cannot be told, in which only ASCII is safe."""
    for bom, codec in BOMS.items():
        if data.startswith(bom):
            return Encoding(codec, bom)
    if b"\0" in data:
        return wide(data)
    if len(CONTROL.findall(data[:8000])) > max(2, len(data[:8000]) // 20):
        return None
    text = data.decode("utf-8", "surrogateescape")
    bad = 0 if data.isascii() else len(re.findall("[\udc80-\udcff]", text))
    if (bad or data.isascii()) and (declared := DECLARED.match(data[:400])):
        with suppress(LookupError, ValueError):
            codec = codecs.lookup(declared[1].decode()).name
            if "#\n".encode(codec) == b"#\n" and data.decode(codec).encode(codec) == data:
                return Encoding(codec)
    if not bad or len(re.findall("[\x80-\ud7ff\ue000-\U0010ffff]", text)) >= bad:
        return Encoding("utf-8")  # perhaps with a stray byte or two
    return Encoding(eight_bit(data[:200_000]))


def wide(data: bytes) -> Encoding | None:
    """UTF-16 without a BOM shows itself by a NUL in every other byte."""
    sample = data[:4000]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    codec = "utf-16-le" if odd > even else "utf-16-be"
    regular = max(even, odd) > len(sample) / 8 and min(even, odd) * 8 <= max(even, odd)
    readable = not re.search("[\0-\x08\x0e-\x19]", sample.decode(codec, "replace"))
    return Encoding(codec) if regular and readable and len(data) % 2 == 0 else None


def eight_bit(data: bytes) -> str:
    """Western text has an accent here and there. Russian is whole words of high bytes, mostly in lower case."""
    runs = re.findall(rb"[\xa8\xb8\xc0-\xff]+", data)
    alone = re.findall(rb"(?<![A-Za-z\x80-\xff])[\xa8\xb8\xc0-\xff]{2,}(?![A-Za-z])", data)
    words = [run.decode("cp1251") for run in alone]
    wordlike = [word for word in words if word.islower() or word.istitle() or word.isupper()]
    if sum(map(len, wordlike)) > 0.7 * sum(map(len, runs)):
        return "cp1251"
    if re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", data):
        return "ascii"
    return "cp1252" if re.search(rb"[\x80-\x9f]", data) else "latin-1"
