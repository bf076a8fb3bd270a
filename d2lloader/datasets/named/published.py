"""Describe a published data file, and read a copy of it only if the copy is intact."""

import gzip
import hashlib
import zlib
from dataclasses import dataclass
from pathlib import Path

CHUNK = 2**20


class DamagedFileError(ValueError):
    """A file has the right name and the wrong contents."""


@dataclass(frozen=True)
class PublishedFile:
    """A file of a named dataset. `size` and `sha256` describe its bytes once decompressed.

    Distributions recompress archives and browsers unpack them, so the compressed bytes prove
    nothing. Editors and git change line endings, so a `text` file is judged by its words alone.
    Where all that is published is the `md5` of the file as served, that is checked instead, the
    file is not decompressed, and `size` is a rough one.
    """

    folder: str
    name: str
    size: int
    sha256: str = ""
    mirrors: tuple[str, ...] = ()
    text: bool = False
    md5: str = ""

    @property
    def urls(self) -> list[str]:
        return [mirror + self.name for mirror in self.mirrors]

    @property
    def max_bytes(self) -> int:
        """More than any honest copy takes, compressed or not. Nothing longer is read."""
        return 2 * self.size + 2**16

    def read(self, path: Path) -> bytearray:
        """The decompressed contents of `path`, or a DamagedFileError that says what is wrong."""
        contents = bytearray()
        with open(path, "rb") as raw:
            file = (
                gzip.GzipFile(fileobj=raw)
                if raw.peek(2)[:2] == b"\x1f\x8b" and not self.md5
                else raw
            )
            try:
                while len(contents) <= self.max_bytes and (chunk := file.read(CHUNK)):
                    contents += chunk
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise DamagedFileError("the archive is cut short or corrupt") from error
        if self.text:
            contents = contents.removeprefix(b"\xef\xbb\xbf")
        judged = b" ".join(contents.split()) if self.text else contents
        digest = hashlib.new("md5" if self.md5 else "sha256", judged, usedforsecurity=False)
        if digest.hexdigest() == (self.md5 or self.sha256):
            return contents
        if contents[:100].lstrip().startswith(b"<"):
            raise DamagedFileError("it is a web page, such as a wifi login or an error page")
        if len(contents) > self.max_bytes:
            raise DamagedFileError(f"it is far longer than the {self.size:,} bytes expected")
        if len(contents) != self.size and not self.md5:
            raise DamagedFileError(f"it holds {len(contents):,} bytes, not {self.size:,}")
        raise DamagedFileError("its checksum is not the published file's")
