"""Every stored array, to bytes and back. The type asked for says what is built, so stored data never runs code."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from gaitscope.errors import InputError
from gaitscope.files import atomic_path, read_bytes

Stored = TypeVar("Stored")

MAX_UNPACKED_MB = 2000  # ten hours of a Motion at 100 Hz; a forged archive must not fill the memory
MAX_STATISTICS_MB = 50
_ARRAY = "$array"
_TREE = "fields.json"
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


class DamagedError(Exception):
    """The bytes are not a stored value of the type asked for."""


def to_npz(value: Any) -> bytes:
    """A NumPy archive with one array a field, and the other fields as JSON. Equal values give equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def keep(name: str, array: np.ndarray) -> str:
            member = io.BytesIO()
            np.save(member, np.ascontiguousarray(array).reshape(array.shape), allow_pickle=False)
            # Images shrink severalfold; measured coordinates do not repay the time.
            packing = zipfile.ZIP_DEFLATED if array.itemsize == 1 else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), packing, compresslevel=1)
            return name

        tree = _flatten(value, "", keep)
        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(tree))
    return buffer.getvalue()


def from_npz(kind: type[Stored], content: bytes) -> Stored:
    """The inverse of `to_npz`. Fields that `kind` does not have are passed over."""
    try:
        members = _members(content, MAX_UNPACKED_MB)
        return _rebuild(kind, json.loads(members[_TREE]), lambda name: _array(members[f"{name}.npy"]))
    except _DAMAGE as error:
        raise DamagedError(str(error)) from error


def to_compact(value: Any) -> bytes:
    """A line of JSON, then the arrays' bytes. For small values read by the thousand, where archives are slow."""
    arrays = io.BytesIO()

    def keep(_: str, array: np.ndarray) -> list[Any]:
        return [array.dtype.str, array.shape, arrays.tell(), arrays.write(array.tobytes())]

    return json.dumps(_flatten(value, "", keep)).encode() + b"\n" + arrays.getvalue()


def from_compact(kind: type[Stored], content: bytes) -> Stored:
    """The inverse of `to_compact`."""
    tree, _, arrays = content.partition(b"\n")

    def fetch(place: list[Any]) -> np.ndarray:
        dtype, shape, start, size = place
        return np.frombuffer(arrays[start : start + size], dtype).reshape(shape).copy()

    try:
        return _rebuild(kind, json.loads(tree), fetch)
    except _DAMAGE as error:
        raise DamagedError(str(error)) from error


def write_arrays(path: Path, version: int, arrays: Mapping[str, Any]) -> None:
    """A file of statistics: a NumPy archive of named arrays, and its format's version."""
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, format_version=version, **arrays)


@contextmanager
def read_arrays(path: Path, version: int, kind: str) -> Iterator[dict[str, np.ndarray]]:
    """The file's arrays. One that the block finds missing or misshapen is reported as the file's fault."""
    try:
        members = _members(read_bytes(path, MAX_STATISTICS_MB), MAX_STATISTICS_MB)
        arrays = {name.removesuffix(".npy"): _array(member) for name, member in members.items()}
        if arrays["format_version"] > version:
            raise InputError(f"{path}: written by a newer gaitscope. Upgrade to read it.")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("not finite")
        yield arrays
    except _DAMAGE as error:
        raise InputError(f"{path}: not {kind}, or damaged. Build it again.") from error


def _members(content: bytes, limit_mb: float) -> dict[str, bytes]:
    """An archive's files. Reading each whole checks its CRC before NumPy trusts its header."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit_mb * 1e6:
            raise ValueError(f"it unpacks to more than {limit_mb} MB")
        return {name: archive.read(name) for name in archive.namelist()}


def _array(member: bytes) -> np.ndarray:
    return np.load(io.BytesIO(member), allow_pickle=False)


def _flatten(value: Any, name: str, keep: Callable[[str, np.ndarray], Any]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__array__"):
        return {_ARRAY: keep(name.removeprefix("."), np.asarray(value))}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _flatten(item, f"{name}.{key}", keep) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_flatten(item, f"{name}.{index}", keep) for index, item in enumerate(value)]
    return str(value) if isinstance(value, Path) else value


def _rebuild(kind: Any, tree: Any, fetch: Callable[[Any], np.ndarray]) -> Any:
    if isinstance(tree, dict) and _ARRAY in tree:
        return fetch(tree[_ARRAY])
    if tree is None:
        return None
    container, members, hints = _inspect(kind)
    if hints is not None:
        return container(**{name: _rebuild(hint, tree[name], fetch) for name, hint in hints.items() if name in tree})
    if isinstance(tree, dict):
        return {key: _rebuild(members[-1], item, fetch) for key, item in tree.items()}
    if isinstance(tree, list):
        items = (_rebuild(members[min(index, len(members) - 1)], item, fetch) for index, item in enumerate(tree))
        return list(items) if container is list else tuple(items)
    return Path(tree) if container is Path else tree


@cache
def _inspect(kind: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any] | None]:
    """An annotation's class, its members' types, and its fields' types where it has named fields."""
    if get_origin(kind) in (Union, UnionType):
        kind = next(option for option in get_args(kind) if option is not NoneType)
    members = tuple(member for member in get_args(kind) if member is not Ellipsis) or (Any,)
    named = is_dataclass(kind) or hasattr(kind, "_fields")
    return get_origin(kind) or kind, members, get_type_hints(kind) if named else None
