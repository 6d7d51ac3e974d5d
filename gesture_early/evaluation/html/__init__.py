"""The HTML report. page.py writes it, and requires matplotlib and Jinja2."""

from pathlib import Path

from gesture_early.errors import InputError
from gesture_early.utils.atomic_write import FileKind, check_output

REPORT_FILE_KIND = FileKind("an evaluation report", rb"<!doctype html>\s*<html.{,500}<title>Evaluation of ")


def check_report_path(path: Path) -> None:
    """Raises InputError unless `path` is an HTML file name that is new or holds an earlier report."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"report must be a path ending in .html or .htm, got {path}")
    check_output(path, REPORT_FILE_KIND)
