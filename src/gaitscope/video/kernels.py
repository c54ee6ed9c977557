"""Loops over pixels that Numba compiles."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(fastmath: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator. The compiled code is kept between runs, unless no folder for that can be written to."""

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            return njit(**options)(function)

    return compile_lazily
