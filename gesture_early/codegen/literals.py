"""Formats C literals. These are the only path from a model's content into our own generated code."""

from collections.abc import Iterable
from itertools import batched
from string import ascii_letters, digits

import numpy as np

_PLAIN_BYTES = frozenset((ascii_letters + digits + " _-").encode())
_ITEMS_PER_LINE = 16


def format_string(text: str) -> str:
    """Returns a UTF-8 string literal, with every byte outside `_PLAIN_BYTES` as an octal escape."""
    escaped = "".join(chr(byte) if byte in _PLAIN_BYTES else f"\\{byte:03o}" for byte in text.encode())
    return f'"{escaped}"'


def format_double(value: float) -> str:
    """Returns a double literal. Raises ValueError if `value` is not finite."""
    return repr(float(np.asarray_chkfinite(value, np.float64)))


def format_numbers(values: np.ndarray) -> list[str]:
    """Returns a literal for each element. Floats have enough digits to round-trip as float32."""
    if values.dtype.kind == "i":
        return list(map(str, values.ravel().tolist()))
    return [f"{value:.8e}f" for value in np.asarray_chkfinite(values, np.float32).ravel().tolist()]


def format_array(c_type: str, name: str, items: Iterable[str]) -> str:
    """Returns the definition of a static const array. `items` must be non-empty, as C requires."""
    lines = map(", ".join, batched(items, _ITEMS_PER_LINE, strict=False))
    return f"static {c_type} const {name}[] = {{\n    " + ",\n    ".join(lines) + "\n};\n"
