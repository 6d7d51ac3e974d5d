"""The arguments and options that several commands share."""

from collections.abc import Callable, Iterable, Reversible
from dataclasses import dataclass
from functools import partial, reduce, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gesture_early.errors import InputError

if TYPE_CHECKING:
    from gesture_early.data.recording import Recording

Command = Callable[..., None]

PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
DIRECTORY = click.Path(file_okay=False, path_type=Path)

option_with_default = partial(click.option, show_default=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
jsonl_out_option = click.option("--out", required=True, type=FILE, help="A .jsonl or .jsonl.gz file.")
compiled_option = click.option(
    "--compiled", is_flag=True, help="Run the model as the C that `export` writes."
)
caution_option = click.option(
    "--caution", type=float, help="From 0 (earliest) to 1 (fewest errors); overrides the model's value."
)
seed_option = option_with_default(
    "--seed", type=click.IntRange(0), default=0, help="The same seed gives the same result."
)
join_option = option_with_default(
    "--join",
    type=click.Choice(["both", "unbroken", "lifted"]),
    default="both",
    help="Whether the pen stays down between gestures.",
)
max_false_option = click.option(
    "--max-false-per-minute", type=float, help="Raise the threshold until false commits are this rare."
)
settings_option = click.option(
    "--set", "overrides", metavar="NAME=VALUE", multiple=True, help="Change one of the training settings."
)

_RECOGNIZER_OPTIONS = (
    click.option("--scale", default=1.0, help="Multiply x and y by this, to reach the model's units."),
    caution_option,
    click.option(
        "--dictionary",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Check finished gestures against this file from `sparse fit`, and recognize its classes too.",
    ),
    compiled_option,
)

_READING_OPTIONS = {
    "unipen_y_down": click.option(
        "--unipen-y-down", is_flag=True, help="y already points down in these UNIPEN files, as in UJI's."
    ),
    "time_unit": click.option(
        "--time-unit",
        type=click.Choice(["s", "ms", "us", "ticks", "ns"]),
        help="The unit of time in files that don't declare it. A tick is 100 ns, as in .NET.",
    ),
    "columns": click.option(
        "--column",
        "columns",
        metavar="ROLE=TITLE",
        multiple=True,
        callback=lambda _context, _option, values: parse_assignments(values),
        help="Read a table's column TITLE as ROLE, such as pointer=id. With no TITLE, ROLE is not read.",
    ),
    "label_from_folder": click.option(
        "--label-from-folder", is_flag=True, help="Label unlabelled ink with its file's directory name."
    ),
    "y_up": click.option("--y-up", is_flag=True, help="y points up in these files, as in Unity or AppKit."),
    "data_scale": click.option(
        "--data-scale", type=float, help="Multiply x and y by this as they are read, to change their unit."
    ),
}


@dataclass(frozen=True)
class DataArgument:
    """The DATA paths, and the options for reading them."""

    paths: tuple[Path, ...]
    options: dict[str, Any]

    def read(self, *other_paths: Path) -> list[Recording]:
        """Reads DATA, or `other_paths` if given, with the same options."""
        from gesture_early.data.readers import ReaderOptions, read_recordings

        return read_recordings(other_paths or self.paths, ReaderOptions(**self.options))

    def check_outputs(self, *outputs: Path) -> None:
        """Raises InputError if an output would overwrite a file in DATA."""
        for output in filter(Path.is_file, outputs):
            if any(output.resolve().is_relative_to(path.resolve()) for path in self.paths):
                raise InputError(f"{output}: is part of the input; write somewhere else, or delete it first")


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """Converts "NAME=VALUE" strings to a dict."""
    return dict(assignment.partition("=")[::2] for assignment in assignments)


def add_recognizer_options(function: Command) -> Command:
    """Adds an option for each keyword parameter of `Recognizer`."""
    return _add_parameters(function, _RECOGNIZER_OPTIONS)


def add_data_argument(function: Command, required: bool = True) -> Command:
    """Adds DATA... and its reader options, which `function` receives as `data: DataArgument`."""

    @wraps(function)
    def call_command(data: tuple[Path, ...], **kwargs: Any) -> None:
        options = {name: kwargs.pop(name) for name in _READING_OPTIONS}
        options["scale"] = options.pop("data_scale")  # `run` and `evaluate` have a separate --scale
        function(data=DataArgument(data, options), **kwargs)

    argument = click.argument("data", nargs=-1, required=required, type=PATH)
    return _add_parameters(call_command, [argument, *_READING_OPTIONS.values()])


def _add_parameters(function: Command, decorators: Reversible[Callable[[Command], Command]]) -> Command:
    return reduce(lambda decorated, decorator: decorator(decorated), reversed(decorators), function)
