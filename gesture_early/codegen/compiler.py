"""Compiles C sources with the local compiler, and caches the shared libraries."""

import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from gesture_early.codegen.sources import FileContents, build_library_sources, read_bindings, read_files
from gesture_early.errors import InputError, require_extra
from gesture_early.runtime.backends import find_model, read_model
from gesture_early.utils.atomic_write import write_atomically

ZIG_CC = (sys.executable, "-m", "ziglang", "cc")
OPTIMIZATION_FLAGS = ("-std=c99", "-O3", "-ffp-contract=fast", "-fno-math-errno")
"""Must match the flags in the exported CMakeLists.txt files."""

_CACHE_SIZE = 32
_MAX_STDERR_LENGTH = 1500


def compile_model(model: str | PathLike[str] | None) -> ctypes.CDLL:
    """Returns the model's shared library, for `CompiledHost`. It is built only on a cache miss."""
    path = find_model(model)
    content = read_model(path)
    patterns = ("codegen/*.py", "codegen/**/*.[ch]", "runtime/*.py")
    code = [text for pattern in patterns for text in read_files(Path(__file__).parents[1], pattern).values()]
    return _load_library([content, *code], lambda: build_library_sources(content, path))


def compile_sources(sources: FileContents) -> ctypes.CDLL:
    """Returns the cached shared library for the result of `build_library_sources`."""
    return _load_library(sources.values(), lambda: sources)


def run_compiler(
    command: Sequence[str], sources: FileContents, units: Iterable[str], output_name: str
) -> bytes:
    """Compiles and links the files `units` of `sources`, and returns the output file's content."""
    with tempfile.TemporaryDirectory() as directory:
        for name, content in sources.items():
            Path(directory, name).write_bytes(content)
        arguments = [*command, *OPTIMIZATION_FLAGS, *units, "-lm", "-o", output_name]
        result = subprocess.run(arguments, cwd=directory, capture_output=True, text=True, errors="replace")
        if result.returncode or not Path(directory, output_name).exists():
            compiler, stderr_tail = shlex.join(command[:4]), result.stderr.strip()[-_MAX_STDERR_LENGTH:]
            raise InputError(f"the C compiler ({compiler}) could not build the model: {stderr_tail}")
        return Path(directory, output_name).read_bytes()


def find_compiler() -> list[str]:
    """Returns the compiler command: $CC, else the system's, else the `web` extra's Zig."""
    if words := shlex.split(os.environ.get("CC", ""), posix=os.name == "posix"):
        if not (program := shutil.which(words[0])):
            raise InputError(f"CC must name an installed C compiler, got {words[0]!r}; correct or unset CC")
        return [str(Path(program).absolute()), *words[1:]]
    if program := next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None):
        return [program]
    if find_spec("ziglang"):
        return list(ZIG_CC)
    raise InputError(
        "compiling a model needs a C compiler, and none was found; install gcc or clang, set CC, "
        "or install the 'web' extra, which includes one"
    )


def _find_native_compiler() -> tuple[list[str], bytes]:
    """Returns the command for this CPU, and its predefined macros, which identify version and features."""
    compiler = find_compiler()
    native_command = [*compiler, "-march=native"]
    probe = subprocess.run([*native_command, "-dM", "-E", "-x", "c", "-"], input=b"", capture_output=True)
    return (compiler, b"") if probe.returncode else (native_command, probe.stdout)


def _load_library(key_parts: Iterable[bytes], make_sources: Callable[[], FileContents]) -> ctypes.CDLL:
    """Loads the library cached under `key_parts` and the compiler; builds `make_sources()` on a miss."""
    require_extra("c", "Compiling a model")
    from platformdirs import user_cache_path

    compiler, macros = _find_native_compiler()
    parts = [*key_parts, os.fsencode(shlex.join(compiler)), macros]
    key = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
    path = user_cache_path("gesture-early") / "compiled" / f"{key}{'.dll' if os.name == 'nt' else '.so'}"
    with suppress(OSError):  # a cache miss
        return ctypes.CDLL(str(path))
    sources = make_sources() | read_bindings("python_host.c")
    units = [name for name in sources if name.endswith(".c") and name != "gesture_early.c"]
    library = run_compiler([*compiler, "-shared", "-fPIC"], sources, units, f"model{path.suffix}")
    write_atomically(path, library)
    with suppress(OSError):  # another process may be evicting the same files
        for stale_path in sorted(path.parent.glob(f"*{path.suffix}"), key=os.path.getmtime)[:-_CACHE_SIZE]:
            stale_path.unlink()
    return ctypes.CDLL(str(path))
