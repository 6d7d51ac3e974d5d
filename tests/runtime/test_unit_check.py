import json
import warnings

import numpy as np
import pytest

from gesture_early import Recognizer


def draw_strokes(recognizer, size=1.0, ms=1.0, strokes=4, tick_ms=1e-9):
    events = []
    for stroke in range(strokes):
        for index in range(31):
            phase = {0: "down", 30: "up"}.get(index, "move")
            t = (2000 * stroke + 8 * index) // tick_ms * tick_ms
            events += recognizer.feed(phase, size * (100 + 7 * index), size * 300, ms * t)
    return events


@pytest.mark.parametrize(
    ("size", "ms", "remedy"),
    [(1, 1000, "milliseconds"), (1, 1e-3, "milliseconds"), (1e-3, 1, "`scale`"), (1000, 1, "`scale`")],
)
def test_other_units_get_one_warning_with_the_remedy(size, ms, remedy):
    with pytest.warns(UserWarning, match=remedy) as caught:
        draw_strokes(Recognizer(), size, ms)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("size", "ms", "tick_ms"), [(1, 1, 1), (1e-3, 1, 1), (1, 1, 100), (1, 0, 1), (1, 14, 1)]
)
def test_scaled_slow_or_coarsely_timed_input_does_not_warn(size, ms, tick_ms):
    with warnings.catch_warnings(action="error"):
        events = draw_strokes(Recognizer(scale=1 / size), size, ms, tick_ms=tick_ms)
    assert events


def test_float32_times_give_json_serializable_events():
    recognizer, unfinished = Recognizer(), np.float32([(100, 0), (10, 160), (190, 160), (160, 107)])
    feed_events = [
        event
        for index, (x, y) in enumerate(unfinished)
        for event in recognizer.feed("move" if index else "down", x, y, np.float32(1.8e12))
    ]
    for events, kind in ((feed_events, "commit"), (recognizer.tick(np.float32(1.9e12)), "end")):
        printed = json.loads(json.dumps([event.to_dict() for event in events]))
        assert [(event["label"], event["type"]) for event in printed] == [("triangle", kind)]
