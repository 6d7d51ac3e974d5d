"""Tokenizes a UNIPEN file into statements, resolving includes only within its data set."""

import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from gesture_early.data.readers.source import MAX_LINES, MAX_TEXT_BYTES, Source, check_limit, read_bytes
from gesture_early.errors import InputError

MAX_INCLUDES = 100

_KEYWORD = re.compile(r"\n\.([A-Z][A-Z_]*)")  # column 1 only, since comments mention keywords too


class Statements:
    """Iterates over (location, keyword, text), with .INCLUDE statements expanded."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._include_count = self._byte_count = self._keyword_count = 0
        self.missing_include_errors: list[str] = []

    def __iter__(self) -> Iterator[tuple[str, str, str]]:
        return self._iter_statements(self._source.path, self._source.content)

    def _iter_statements(self, path: Path, content: bytes) -> Iterator[tuple[str, str, str]]:
        self._byte_count += len(content)
        check_limit(self._source.path, self._byte_count, MAX_TEXT_BYTES, "MB with includes")
        # Old headers have comments in many encodings. Only labels and writers must be UTF-8.
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "surrogateescape").read()
        self._source.stored_point_count += text.count("\n")
        self._keyword_count += text.count("\n.")
        check_limit(self._source.path, self._keyword_count, MAX_LINES, "keywords")
        parts = _KEYWORD.split("\n" + text.lstrip(" \t"))
        line = parts[0].count("\n") + 1
        for keyword, body in zip(parts[1::2], parts[2::2], strict=True):
            if keyword != "INCLUDE":
                yield f"{path}, line {line}", keyword, body
            elif included := self._find_include(body.strip().strip('"'), path, f"{path}, line {line}"):
                yield from self._iter_statements(included, read_bytes(included))
            line += body.count("\n") + 1

    def _find_include(self, name: str, including_path: Path, location: str) -> Path | None:
        """Returns the path of `name`, or None if missing. Raises InputError if outside the data set."""
        self._include_count += 1
        check_limit(location, self._include_count, MAX_INCLUDES, "includes; does a file include itself?")
        if not name.isprintable() or len(name) > 255:
            raise InputError(f"{location}: .INCLUDE must name one file, got {name!r:.80}")
        file_directory = self._source.path.resolve().parent
        candidates = (path / "include" for path in (file_directory, *file_directory.parents))
        nearest = list(islice(filter(Path.is_dir, candidates), 1))
        allowed_directories = [*nearest, file_directory, (self._source.directory or file_directory).resolve()]
        is_outside = False
        for directory in (*nearest, including_path.parent):
            path = Path(os.path.realpath(directory / name.replace("\\", "/")))
            if not any(map(path.is_relative_to, allowed_directories)):
                is_outside = True
            elif path.is_file():
                self._source.included_paths.add(path)
                return path
        if is_outside:
            raise InputError(f"{location}: the include {name!r} is outside the data set")
        self.missing_include_errors.append(f"{location}: the include {name!r} was not found")
        return None
