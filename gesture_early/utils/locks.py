"""Reentrant file locks that serialize writes to an output across processes and threads.

The OS releases a lock even if its owner crashes. The hidden lock file is deleted on release.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from gesture_early.errors import InputError

_MAX_SYMLINK_DEPTH = 40
_DESCRIPTOR_PATH = re.compile(r"(/dev|/proc/\d+(/task/\d+)?)/fd/\d+")


def lock_file(path: Path, poll_seconds: float = 0.02) -> AbstractContextManager[bool]:
    """Blocks until `path` is exclusively locked. Use it around a whole read-modify-write sequence.

    Yields False, with no lock, for a device or a file system without locks.
    """
    if is_device(path):
        return nullcontext(False)
    return _hold_lock(get_sidecar_path(path, ".lock"), path, poll_interval=poll_seconds)


def lock_directory(directory: Path) -> AbstractContextManager[bool]:
    """Creates and locks `directory`. Raises InputError if it is locked, since a job may run for hours."""
    return _hold_lock(directory.resolve() / ".gesture-early.lock", directory, blocking=False)


def is_device(path: Path) -> bool:
    """Returns whether `path` is a descriptor or special file, which is never locked or replaced."""
    return bool(find_descriptor(path)) or (path.exists() and not path.is_file())


def find_descriptor(path: Path) -> Path | None:
    """Returns the /dev/fd or /proc/PID/fd entry that `path` is or links to. `resolve` would follow it."""
    for _ in range(_MAX_SYMLINK_DEPTH):
        path = path.parent.resolve() / path.name
        if _DESCRIPTOR_PATH.fullmatch(str(path)):
            return path
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def get_sidecar_path(path: Path, suffix: str) -> Path:
    """Returns a hidden sibling of `path` with a deterministic, fixed-length name that ends in `suffix`."""
    path = path.resolve()
    name = os.fsencode(path.name.casefold())  # Windows and macOS ignore letter case
    return path.with_name(f".gesture-early-{hashlib.sha256(name).hexdigest()[:16]}{suffix}")


@contextmanager
def _hold_lock(lock_path: Path, output_path: Path, **acquire_options: Any) -> Iterator[bool]:
    from filelock import FileLock, Timeout  # imported lazily: running a model takes no lock

    lock = FileLock(lock_path, is_singleton=True, fallback_to_soft=False)
    try:
        lock.acquire(**acquire_options)
    except Timeout:
        message = f"{output_path}: another job is writing to this directory; wait, or choose another"
        raise InputError(message) from None
    except OSError as error:
        if error.filename:  # opening failed; a failed flock has no filename, and must not prevent writing
            raise OSError(error.errno, error.strerror, str(output_path)) from error
    try:
        yield lock.is_locked
    finally:
        if lock.lock_counter <= 1 and os.name != "nt":  # on Windows, `release` deletes the file
            lock_path.unlink(missing_ok=True)
        lock.release()
