"""A private place beside a result or a database, where its next version is written before it takes the name."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gaitscope.errors import InputError
from gaitscope.files import write_failure


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """An empty folder on `path`'s file system, removed afterwards.

    It lies in a folder named after `path`, so that what a killed writer leaves can be found and removed later.
    """
    # Not a temporary directory: on Windows its owner-only rights would stay with whatever is moved out of it.
    stage = stages(path) / secrets.token_hex(6)
    try:
        stage.mkdir(parents=True)
    except OSError as error:
        raise write_failure(path, error) from error
    try:
        yield stage
    except (OSError, InputError) as error:
        if not stage.exists():
            raise overtaken(path) from error
        if isinstance(error, OSError):
            raise write_failure(path, error) from error
        raise
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        with suppress(OSError):
            stages(path).rmdir()


def overtaken(path: Path) -> InputError:
    return InputError(
        f"{path}: another run changed it while this one was writing, and its changes are kept. Run this one again."
    )


def stages(path: Path) -> Path:
    """The hidden folder that holds the stages of `path`."""
    return path.with_name(f".{path.name}.partial")


def discard_stages(path: Path) -> None:
    """Remove what killed writers of `path` left behind."""
    # Renamed first: a writer that is still alive then fails, and cannot publish a half-deleted stage.
    doomed = path.with_name(f".{secrets.token_hex(6)}.discarded")
    with suppress(OSError):
        stages(path).rename(doomed)
        shutil.rmtree(doomed)


def write_durably(path: Path, content: bytes) -> None:
    """Write a file through to the disk, so that a rename after it cannot outlive it in a power cut."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
