"""Limits BLAS to one thread. The matrices are small, and on a busy machine its threads mostly spin-wait."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = Lock()
_scope_count = 0
_original_counts: dict[str, tuple[Any, int]] = {}
"""Each limited library's controller and original thread count, by file path."""


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Thread counts are process-wide, so the last scope to exit, in any Python thread, restores them."""
    global _scope_count
    try:
        with _lock:
            _scope_count += 1
            for library in _find_blas_libraries("scipy.linalg" in sys.modules):
                if (count := library.num_threads) != 1:
                    _original_counts.setdefault(library.filepath, (library, count))
                    library.set_num_threads(1)
        yield
    finally:
        with _lock:
            _scope_count -= 1
            while _original_counts and not _scope_count:
                _, (library, count) = _original_counts.popitem()
                library.set_num_threads(count)


@cache
def _find_blas_libraries(is_scipy_loaded: bool) -> list[Any]:
    """The scan takes milliseconds. `is_scipy_loaded` is the cache key, because SciPy loads a second BLAS."""
    return ThreadpoolController().select(user_api="blas").lib_controllers
