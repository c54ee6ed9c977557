"""Functions that JAX traces and compiles once, and that are then kept between runs in gaitscope's own cache.

The host program's JAX settings are as they were afterwards, and its own programs never enter this cache.
"""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any

import jax
from jax import export
from jax.experimental.compilation_cache import compilation_cache
from platformdirs import user_cache_path

from gaitscope.errors import InputError
from gaitscope.files import atomic_path

KEPT_PROGRAMS = 12  # a release needs a few; older ones are removed
_SOURCES = ("tracker", "body_model")  # the packages whose code is traced
_compiling = threading.Lock()


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function must give arrays, or plain tuples and dictionaries of them."""
    programs: dict[Any, Callable[..., Any]] = {}

    @wraps(function)
    def run(*arguments: Any) -> Any:
        leaves, tree = jax.tree.flatten(arguments)
        if tree not in programs:
            with _compiling:
                programs[tree] = programs.get(tree) or _compile(function, tree, leaves)
        return programs[tree](*leaves)

    return run


def _compile(function: Callable[..., Any], tree: Any, leaves: list[Any]) -> Callable[..., Any]:
    def flat(*leaves: Any) -> Any:
        with jax.default_matmul_precision("highest"):  # a GPU would otherwise round to ten bits
            return function(*jax.tree.unflatten(tree, leaves))

    folder = _folder(function.__qualname__, tree, [(leaf.shape, leaf.dtype) for leaf in leaves])
    try:
        traced = export.deserialize(bytearray(_checked((folder / "traced").read_bytes())))
    except (OSError, ValueError):
        traced = export.export(jax.jit(flat))(*leaves)
        with suppress(InputError, OSError), atomic_path(folder / "traced") as scratch:  # a cache may be read-only
            content = bytes(traced.serialize())
            scratch.write_bytes(hashlib.sha256(content).digest() + content)
            _prune(folder.parent)
    with _caching_in(folder):
        return jax.jit(traced.call).lower(*leaves).compile()


def _checked(stored: bytes) -> bytes:
    if hashlib.sha256(stored[32:]).digest() != stored[:32]:
        raise ValueError("damaged")
    return stored[32:]


def _folder(*signature: Any) -> Path:
    digest = hashlib.sha256(
        repr((signature, jax.__version__, jax.default_backend(), jax.config.values["jax_enable_x64"])).encode()
    )
    for package in _SOURCES:
        for file in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(file.read_bytes())
    return user_cache_path("gaitscope") / "programs" / digest.hexdigest()[:16]


def _prune(programs: Path) -> None:
    for folder in sorted(programs.iterdir(), key=lambda folder: -folder.stat().st_mtime)[KEPT_PROGRAMS:]:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    """JAX has one cache for a whole process. It is borrowed, unless the host program has set it."""
    settings = {"jax_compilation_cache_dir": os.fspath(folder), "jax_persistent_cache_min_compile_time_secs": 0}
    before = {name: jax.config.values[name] for name in settings}
    if before["jax_compilation_cache_dir"] or not os.access(folder, os.W_OK):
        yield
        return
    try:
        _configure(settings)
        yield
    finally:
        _configure(before)


def _configure(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()
