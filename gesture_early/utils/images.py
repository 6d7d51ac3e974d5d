"""Writes matplotlib figures, marked so that a user's own image is never replaced."""

import io
import warnings
from pathlib import Path
from typing import Any

from gesture_early.errors import InputError
from gesture_early.utils.atomic_write import FileKind, check_output, write_atomically

_CREATOR = "gesture-early figure"
_IMAGE_FILE = FileKind("a picture from gesture-early", rb"(\x89PNG|%PDF|<\?xml).*" + _CREATOR.encode())


def check_image_path(path: Path) -> None:
    """Raises InputError if `write_figure` would reject `path`."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: the file name must end in .png, .svg or .pdf, got {path.suffix!r}")
    check_output(path, _IMAGE_FILE)


def write_figure(path: Path, figure: Any, **options: Any) -> None:
    """Saves `figure` in the format of `path`'s suffix. `options` go to `savefig`."""
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format=path.suffix.lower()[1:], metadata={"Creator": _CREATOR}, **options)
    write_atomically(path, image.getvalue(), _IMAGE_FILE)
