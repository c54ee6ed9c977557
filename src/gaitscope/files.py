"""Reading text, and writes that either finish or leave nothing behind."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gaitscope.errors import InputError

PathLike = str | os.PathLike[str]


def read_bytes(path: Path, limit_mb: float) -> bytes:
    """A file's content, refused unread when it is empty or past the limit."""
    try:
        size = path.stat().st_size
        if size > limit_mb * 1e6:
            raise InputError(f"{path}: {size / 1e6:.0f} MB is past the limit of {limit_mb:g} MB for this kind of file.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if not content:
        raise InputError(f"{path}: the file is empty. Save or copy it again.")
    return content


def read_text(path: Path, limit_mb: float) -> str:
    """A UTF-8, UTF-16 or Windows-1252 file's text."""
    from charset_normalizer import from_bytes

    match = from_bytes(read_bytes(path, limit_mb), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise InputError(f"{path}: not a text file. Save it as UTF-8.")
    return str(match)


def write_failure(path: Path, error: OSError) -> InputError:
    remedy = "Check the folder and its free space."
    if isinstance(error, PermissionError):  # which is also what Windows says of a file that is open
        remedy = "Close it if it is open in another program, such as Excel, and check the folder's permissions."
    return InputError(f"{path}: cannot be written ({error.strerror or error}). {remedy}")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch name with the same suffix, which becomes `path` once the block has written it whole."""
    scratch = path.with_name(f".{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise write_failure(path, error) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")
