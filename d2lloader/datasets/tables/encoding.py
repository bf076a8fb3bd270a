"""Turn a file's bytes into UTF-8, whatever encoding it was saved in."""

import io
import json
import re
from itertools import islice
from pathlib import Path

from d2lloader.notices import warn

# What Excel saves in. Offered Korean too, charset-normalizer takes short Chinese files for that.
CODE_PAGES = ["cp1251", "gb18030", "big5", "cp932"]
WORD_WITHOUT_LATIN = re.compile(
    rb"(?<![A-Za-z\x81-\xff])[\x81-\x9f\xa1-\xff]{2,}(?![A-Za-z\x81-\xff])"
)


def read_utf8(path: Path, encoding: str | None) -> bytes:
    """The file as UTF-8, with Unix line endings. Warns if its encoding had to be guessed."""
    raw = path.read_bytes()
    name = encoding or json.detect_encoding(raw)  # UTF-8, unless it starts like UTF-16 or UTF-32
    guessed = not encoding and name.endswith(("-le", "-be"))  # there was no byte order mark
    text = _decode(raw, name)
    if text is None and not encoding and b"\0" not in raw:
        name, guessed = _guess_code_page(raw), True
        text = _decode(raw, name)
    if text is None or "\0" in text:
        raise ValueError(
            f"{path} is not text in {name}. Unpack it, pass encoding=, "
            "or save it from your spreadsheet as CSV."
        )
    if guessed:
        warn(f'guessed that {path.name} is in {name}. Pass encoding="{name}", or the right one.')
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.encode()


def _decode(raw: bytes, encoding: str) -> str | None:
    try:
        return raw.decode(encoding)
    except UnicodeError:
        return None


def _guess_code_page(raw: bytes) -> str:
    # Not chardet: its newer versions make the requests that d2l pins warn whenever it is imported.
    import charset_normalizer

    lines = (line for line in io.BytesIO(raw) if not line.isascii())
    sample = b"".join(islice(lines, 200))
    # A lone £ or ñ is too little for any detector, which takes it for Russian or Chinese.
    if not WORD_WITHOUT_LATIN.search(sample) and _decode(raw, "cp1252"):
        return "cp1252"
    best = charset_normalizer.from_bytes(sample, cp_isolation=CODE_PAGES).best()
    return "cp1252" if best is None else best.encoding
