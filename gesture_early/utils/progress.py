"""Reports training progress and the estimated remaining time on stderr."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

_JSON_INTERVAL_S, _TEXT_INTERVAL_S = 0.5, 15.0


@contextmanager
def track_progress(style: str | None, title: str = "Training") -> Iterator[Callable[[int, int], None]]:
    """Yields a callback(done, total). `style`: "bar" (text lines if not a terminal), "json", or None."""
    console = Console(stderr=True)
    as_json, has_bar = style == "json", style == "bar" and (console.is_terminal or console.is_jupyter)
    columns = (title, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left")
    with Progress(*columns, console=console, disable=not has_bar, transient=True) as bar:
        task, next_line_time = bar.add_task("", total=None), 0.0

        def report_progress(done: int, total: int) -> None:
            nonlocal next_line_time
            bar.update(task, completed=done, total=total)
            seconds_left = bar.tasks[0].time_remaining
            is_due = time.monotonic() >= next_line_time or done >= total
            if not style or has_bar or seconds_left is None or not is_due:
                return
            next_line_time = time.monotonic() + (_JSON_INTERVAL_S if as_json else _TEXT_INTERVAL_S)
            fields = {"done": done, "total": total, "seconds_left": seconds_left}
            text = f"{title}: {done / total:.0%}, {seconds_left:.0f} s left"
            click.echo(json.dumps(fields) if as_json else text, err=True)

        yield report_progress
