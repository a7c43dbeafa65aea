"""The path, bytes and text of a file that a person saved."""

import codecs
import os
from pathlib import Path

from .errors import ClawliveError


def expanded(path: str | Path) -> Path:
    """With ~ as the home folder. Path's own method raises for a name such as Excel's ~$scores.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: Path, megabytes: int) -> bytes:
    try:
        with expanded(path).open("rb") as file:
            data = file.read(megabytes * 2**20 + 1)
    except OSError as error:
        raise ClawliveError(f"cannot read {path} ({error.strerror}); give the path of a file") from None
    if len(data) > megabytes * 2**20:
        raise ClawliveError(f"{path.name} is over the limit of {megabytes} MB; give a smaller file")
    return data


def decode(data: bytes) -> str:
    """Raises ValueError for what is not text."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    else:
        encodings = ["utf-8-sig", "cp1252"]  # Excel's plain "CSV" is the second
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise ValueError("it is not plain text in UTF-8, UTF-16 or Windows-1252")
