"""Atomic file replacement, with checks that prevent overwriting an unrelated file through a mistyped path."""

import os
import re
import shutil
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gesture_early.errors import InputError
from gesture_early.utils.locks import find_descriptor, get_sidecar_path, is_device, lock_file

GZIP_SIGNATURE = b"\x1f\x8b"
_HEAD_BYTES = 2**16


@dataclass(frozen=True)
class FileKind:
    """An output file type. An output may replace only a file of the same type."""

    name: str
    """Noun phrase for error messages, such as "a dictionary"."""
    signature: bytes
    """Regular expression that matches the start of the file, after any gzip decompression."""


def check_output(path: Path, kind: FileKind | None = None) -> None:
    """Raises InputError if `path` is read-only, or is a non-empty file that doesn't match `kind`.

    `write_atomically` repeats this check. Call it before a long operation to fail early.
    """
    if is_device(path) or not path.exists():
        return
    # os.access always succeeds for root, so check the mode bits too.
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path}: is read-only; choose another path, or make it writable")
    if kind and (head := _read_head(path)).strip() and not re.match(kind.signature, head, re.DOTALL):
        raise InputError(
            f"{path}: is not {kind.name}, so it was not replaced; choose another path, or delete it first"
        )


def write_atomically(path: Path, content: bytes, kind: FileKind | None = None) -> None:
    """Atomically writes `content` to `path` and syncs it to disk. A replaced file keeps its mode.

    Pass `kind` whenever the user supplied `path`.
    """
    try:
        with lock_file(path):
            check_output(path, kind)
            (_write_stream if is_device(path) else _replace_file)(path, content)
    except OSError as error:  # name `path`, not the temporary file
        raise OSError(error.errno, error.strerror, str(path)) from error


def copy_permissions(old: Path, new: Path) -> None:
    """Copies the mode and, if permitted, the owner from `old` to `new`. Does nothing if `old` is missing."""
    with suppress(OSError):  # `old` is missing, or the file system has no modes
        shutil.copymode(old, new)
        if hasattr(os, "chown"):
            os.chown(new, old.stat().st_uid, old.stat().st_gid)


def _replace_file(path: Path, content: bytes) -> None:
    target = path.resolve()  # replace a symlink's target, not the symlink
    # The temporary path is deterministic, so the next write removes a file left by a killed process.
    temporary_path = get_sidecar_path(target, ".part")
    temporary_path.unlink(missing_ok=True)
    try:
        with temporary_path.open("xb") as file:
            copy_permissions(target, temporary_path)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def _write_stream(path: Path, content: bytes) -> None:
    """Writes without truncating. An inherited descriptor is reused, to preserve the shell's file offset."""
    descriptor = find_descriptor(path)
    if descriptor and descriptor.parent == Path("/dev/fd").resolve():
        with open(int(descriptor.name), "wb", closefd=False) as file:
            file.write(content)
    else:
        with path.open("ab") as file:
            file.write(content)


def _read_head(path: Path) -> bytes:
    """Returns the first _HEAD_BYTES of `path`, decompressed if it is gzip. For a PDF, all of it."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if head.startswith(b"%PDF"):  # its metadata comes last
            head += file.read()
    if head.startswith(GZIP_SIGNATURE):
        with suppress(zlib.error):
            return zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
    return head
