import sys
from pathlib import Path

import click

from gesture_early.errors import require_extra
from gesture_early_cli import shared


@click.command("studio")
@click.argument("directory", metavar="[DIR]", type=shared.DIRECTORY, default="gesture-studio")
@shared.option_with_default("--port", type=click.IntRange(0, 65535), default=8642, help="0 picks a free one.")
@click.option(
    "--open/--no-open", "open_browser", default=None, help="Open a browser. [default: when run in a terminal]"
)
@shared.settings_option
def command(directory: Path, port: int, open_browser: bool | None, overrides: tuple[str, ...]) -> None:
    """Record, train and try gestures in the browser.

    Samples and the model are kept in DIR, which defaults to ./gesture-studio. Prints the page's address,
    which holds the access token.
    """
    require_extra("studio", "The studio")
    from gesture_early.studio.server import serve_studio

    def print_address(address: str) -> None:
        click.echo(f"The studio keeps its files in {directory}. Stop it with Ctrl+C.", err=True)
        click.echo(address)

    open_browser = sys.stdout.isatty() if open_browser is None else open_browser
    serve_studio(directory, port, overrides, print_address, open_browser)
