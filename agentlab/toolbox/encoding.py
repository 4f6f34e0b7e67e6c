"""Bytes to text, in a way that can be reversed exactly."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

# A byte order mark (BOM) names the encoding. UTF-32's come first, because one of them starts with UTF-16's.
BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
DECLARED = re.compile(rb"""\A(?:.*\n)?[ \t]*(?:#|<\?xml).*?coding[:=][ \t]*["']?([-\w.]+)""")
CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")  # bytes that text hardly ever holds
NOT_DECODED = re.compile("[\udc80-\udcff]")
BEYOND_ASCII = re.compile("[\x80-\ud7ff\ue000-\U0010ffff]")


@dataclass(frozen=True)
class Encoding:
    codec: str
    bom: bytes = b""

    @property
    def errors(self) -> str:
        """A byte that does not decode is carried through as a lone surrogate, and written back as it was."""
        if self.codec.startswith(("utf-16", "utf-32")):
            return "surrogatepass"
        return "surrogateescape"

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
    sample = data[:8000]
    if len(CONTROL.findall(sample)) > max(2, len(sample) // 20):
        return None
    if data.isascii():
        return declared(data) or Encoding("utf-8")

    # Other encodings are seldom valid UTF-8 by chance, so a file that is valid outranks its own declaration.
    text = data.decode("utf-8", "surrogateescape")
    bad = len(NOT_DECODED.findall(text))
    if not bad:
        return Encoding("utf-8")
    named = declared(data)
    if named:
        return named
    if len(BEYOND_ASCII.findall(text)) >= bad:
        return Encoding("utf-8")  # with a stray byte or two
    return Encoding(eight_bit(data[:200_000]))


def declared(data: bytes) -> Encoding | None:
    """The encoding that a script or an XML file names at its top, if the bytes bear it out."""
    declaration = DECLARED.match(data[:400])
    if not declaration:
        return None
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(declaration[1].decode()).name
        extends_ascii = "#\n".encode(codec) == b"#\n"
        if extends_ascii and data.decode(codec).encode(codec) == data:
            return Encoding(codec)
    return None


def wide(data: bytes) -> Encoding | None:
    """UTF-16 without a BOM shows itself by a NUL in every other byte."""
    if len(data) % 2:
        return None
    sample = data[:4000]
    even = sample[::2].count(0)
    odd = sample[1::2].count(0)
    many = max(even, odd) > len(sample) / 8
    one_sided = min(even, odd) * 8 <= max(even, odd)
    if not many or not one_sided:
        return None
    codec = "utf-16-be"
    if odd > even:
        codec = "utf-16-le"
    if re.search("[\0-\x08\x0e-\x19]", sample.decode(codec, "replace")):
        return None  # control characters: a table of small numbers has the same pattern of NULs
    return Encoding(codec)


def eight_bit(data: bytes) -> str:
    """Western text has an accent here and there. Russian is whole words of high bytes, mostly in lower case."""
    high_letters = len(re.findall(rb"[\xa8\xb8\xc0-\xff]", data))
    in_words = 0
    for run in re.findall(rb"(?<![A-Za-z\x80-\xff])[\xa8\xb8\xc0-\xff]{2,}(?![A-Za-z])", data):
        word = run.decode("cp1251")
        if word.islower() or word.istitle() or word.isupper():
            in_words += len(word)
    if in_words > 0.7 * high_letters:
        return "cp1251"
    # Four high bytes in a row, or one that cp1252 does not use, is no Western language.
    if re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", data):
        return "ascii"
    # These are curly quotes and the like in cp1252, and control codes in Latin-1.
    if re.search(rb"[\x80-\x9f]", data):
        return "cp1252"
    return "latin-1"
