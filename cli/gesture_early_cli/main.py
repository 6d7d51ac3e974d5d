"""The entry point: loads commands lazily, and prints user errors without a traceback."""

import io
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from gesture_early.errors import InputError, MissingExtraError, format_cause

# Each is a module of this package that defines `command`.
_COMMANDS = (
    "train",
    "calibrate",
    "export",
    "run",
    "evaluate",
    "cross-validate",
    "convert",
    "data",
    "sparse",
    "bench",
    "studio",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return import_module(f"gesture_early_cli.{cmd_name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, MissingExtraError) as error:
            raise click.ClickException(str(error)) from error
        except ImportError as error:
            raise click.ClickException(f"a library can't be imported ({format_cause(error)})") from error
        except BrokenPipeError:
            raise  # click exits silently when a reader such as `head` closes the pipe
        except OSError as error:
            location = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{location}{error.strerror or error}") from error


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=_LazyGroup)
@click.version_option(package_name="gesture-early")
def main() -> None:
    """Recognize pen, touch and mouse gestures before they are finished."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows a pipe's code page can't encode every label
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logger = logging.getLogger("gesture_early")
    logger.handlers = [_StderrHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
