"""Memory and latency on one unbounded stream: `python -m benchmarks.devices.endurance [MODEL]`."""

import resource
import time
from itertools import count, islice

import click

from gesture_early import Recognizer
from gesture_early.data.streams import make_streams
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.runtime.replay import iter_pointer_events

_REPORT_COUNT = 5


@click.command()
@click.argument("model", required=False)
@click.option("--events", default=10_000_000)
def main(model: str | None, events: int) -> None:
    recognizer = Recognizer(model)
    base_events = [
        event
        for stream in make_streams(generate_builtin_samples()[:120], "lifted", 0)
        for event in iter_pointer_events(stream)
    ]
    # There are no idle gaps and pointer IDs are never reused, so the recognizer's state is never reset.
    stream = (
        (phase, x, y, 8.0 * (repetition * len(base_events) + index), 1000 * repetition + pointer)
        for repetition in count()
        for index, (phase, x, y, _, pointer) in enumerate(base_events)
    )
    for report_number in range(1, _REPORT_COUNT + 1):
        start_time = time.process_time()
        emitted = sum(len(recognizer.feed(*event)) for event in islice(stream, events // _REPORT_COUNT))
        event_us = 1e6 * (time.process_time() - start_time) / (events // _REPORT_COUNT)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        fed_count = report_number * events // _REPORT_COUNT
        click.echo(
            f"{fed_count:>10} events: {event_us:.1f} µs each, {emitted} emitted, peak {peak_mb:.1f} MB"
        )


if __name__ == "__main__":
    main()
