"""Phases, contacts and clocks: each is read correctly, or the error names the column, value and option."""

import json

import numpy as np
import pytest

from gesture_early.data.readers import ReaderOptions, read_recordings
from gesture_early.errors import InputError


def make_csv(header, rows):
    return "\n".join([header, *rows.split()]) + "\n"


def get_column(recordings, index):
    return [stroke[:, index].tolist() for recording in recordings for stroke in recording.strokes]


@pytest.mark.parametrize(
    "names",
    [
        "MouseButtonPress MouseMove MouseButtonRelease",
        "QEvent::MouseButtonDblClick QEvent::GraphicsSceneMouseMove QEvent::TabletRelease",
        "QEvent.Type.TouchBegin QEvent.Type.TouchUpdate QEvent.Type.TouchEnd",
        "PointerDownEvent PointerMoveEvent PointerUpEvent",
        "PointerChange.down PointerChange.move PointerChange.up",
        "onPanStart onPanUpdate onPanEnd",
        "SDL_MOUSEBUTTONDOWN SDL_MOUSEMOTION SDL_MOUSEBUTTONUP",
        "SDL_EVENT_FINGER_DOWN SDL_EVENT_FINGER_MOTION SDL_EVENT_FINGER_UP",
        "WM_LBUTTONDOWN WM_POINTERUPDATE WM_LBUTTONUP",
        "UITouch.Phase.began TouchPhase.Stationary NSEventTypeLeftMouseUp",
        "GDK_BUTTON_PRESS MotionNotify button_release_event",
        "AcmePress AcmeMove AcmeRelease",
    ],
)
def test_phases_are_read_under_any_prefix(read, names):
    down, move, up = names.split()
    phases = [down, move, up, move, "PointerRemovedEvent", "SDL_KEYDOWN", down, "KeyRelease", move, up]
    rows = " ".join(f"{phase},{x},0" for x, phase in enumerate(phases))
    assert get_column(read("a.csv", make_csv("type,x,y", rows)), 0) == [[0, 1, 2], [6, 8, 9]]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("type,x,y", "grab,1,1 slide,2,2", "line 2, column 'type': 'grab' .*--column phase="),
        ("state,x,y", "trial_start,1,1 popup,2,2", "column 'state': 'trial_start' .*--column phase="),
        ("event,x,y", "click,1,1 move,2,2", "column 'event': 'click' .*--column phase="),
        ("slot,tracking_id,x,y", "0,7,1,1 0,-1,2,2", "column 'tracking_id': '-1' .*--column contact="),
        (
            "type,x,y",
            "down,1,1 down,9,9 move,2,2 up,3,3",
            "line 3, column 'type': 'down' .*--column pointer=",
        ),
        ("type,x,y", "down,1,1 move,2,2 down,9,9 up,3,3 up,8,8", "line 4, .*no pointer column"),
        ("stroke,x,y,t", "1,1,1,5 1,2,2,40 2,3,3,9 2,4,4,50", "line 4, column 't': '9' .*--column pointer="),
        ("x,y,t", "1,1,0 2,2,16 3,3,0 4,4,16", "line 4, column 't': '0' decreases .*--column"),
        ("x,y,t", "1,1,7 2,2,7 3,3,7 4,4,8", "column 't': 7 may be in s or ms.*--time-unit"),
        ("x,y,t", "1,1,1800000000 2,2,1800000001", "column 't': 1800000000 .*--time-unit"),
        ("x,y,t", "1,1,0 2,2,166667 3,3,333333", "column 't': 0 may be in ticks or us.*--time-unit"),
    ],
)
def test_error_names_column_value_and_option(read, header, rows, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", make_csv(header, rows))


@pytest.mark.parametrize(
    ("header", "rows", "columns"),
    [
        ("type,stroke,x,y", "ink,1,1,0 ink,1,2,0 ink,2,3,0", {"phase": ""}),
        ("type,stroke,x,y", "pen,1,1,0 pen,1,2,0 Touch,2,3,0", {}),
        ("type,id,x,y", "down,a,1,0 down,b,3,0 up,a,2,0", {"pointer": "id"}),
        ("tracking_id,x,y", "0,1,0 0,2,0 -1,9,9 1,3,0", {"contact": "tracking_id"}),
        ("event,pressed,x,y", "click,True,1,0 click,False,2,0 move,,9,9 click,True,3,0", {}),
        ("event,x,y", "pointerdown,1,0 mousedown,1,0 pointermove,2,0 pointerdown,3,0", {}),
        ("stroke,u,v", "1,1,0 1,2,0 2,3,0", {"x": "u", "y": "v"}),
    ],
)
def test_contacts_are_split_by_selected_columns(read, header, rows, columns):
    assert get_column(read("a.csv", make_csv(header, rows), columns=columns), 0) == [[1, 2], [3]]


@pytest.mark.parametrize("columns", [{"finger": ""}, {"pointer": "missing"}, {"x": ""}])
def test_invalid_column_option_is_rejected(read, columns):
    with pytest.raises(InputError, match="--column requires a role"):
        read("a.csv", "x,y\n1,2\n", columns=columns)


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("stroke,x,y,t", "1,1,1,0 1,2,2,16 2,3,3,0 2,4,4,16"),
        ("phase,x,y,t", "down,1,1,0 up,2,2,16 down,3,3,0 up,4,4,16"),
        ("pointer,phase,x,y,t", "1,down,1,1,0 1,up,2,2,16 1,down,3,3,2 1,up,4,4,18"),
    ],
)
def test_restarting_clock_gives_sequential_strokes(read, header, rows):
    assert get_column(read("a.csv", make_csv(header, rows)), 2) == [[0, 16], [26, 42]]


@pytest.mark.parametrize(
    ("title", "prefix", "unit"), [("t", "", "s"), ("t_s", "", None), ("t", "9:30:0", None)]
)
def test_whole_seconds_give_untimed_strokes(read, title, prefix, unit):
    rows = " ".join(f"{x},0,{prefix}{x // 3}" for x in range(6))
    assert not read("a.csv", make_csv(f"x,y,{title}", rows), time_unit=unit)[0].timed


@pytest.mark.parametrize(("start", "unit"), [(639 * 10**15, None), (134 * 10**15, None), (0, "ticks")])
def test_ticks_are_100_ns(read, start, unit):
    (recording,) = read("a.csv", f"x,y,t\n0,0,{start}\n1,1,{start + 80_000}\n", time_unit=unit)
    assert np.ptp(recording.strokes[0][:, 2]) == pytest.approx(8, abs=0.02)


@pytest.mark.parametrize(
    "content",
    [
        '{"strokes": [[[0, 0, 0], [1, 1, 0.5], [2, 2, 1], [3, 3, 2]]]}',
        '{"drawing": [[[0, 1, 2, 3], [0, 1, 2, 3], [0, 0.5, 1, 2]]]}',
        '{"phase": "down", "x": 0, "y": 0, "t": 0}\n{"phase": "up", "x": 1, "y": 1, "t": 2}',
        '<Gesture Name="a"><Point X="0" Y="0" T="0"/><Point X="1" Y="1" T="2"/></Gesture>',
        '.COORD X Y T\n.SEGMENT C 0 ? "a"\n.PEN_DOWN\n0 0 0\n1 1 2\n',
    ],
)
def test_time_unit_applies_to_every_format(read, content):
    assert read("a", content, time_unit="s")[0].strokes[0][-1, 2] == 2000


def test_time_unit_applies_to_gesture_bounds_but_not_generated_times(read):
    stream = (
        '{"gestures": [{"label": "a", "start": 0.1, "end": 0.3}], "strokes": [[[0, 0, 0.1], [1, 1, 0.3]]]}'
    )
    recordings = read("a.jsonl", stream + '\n{"strokes": [[[0, 0], [1, 1]]]}', time_unit="s")
    assert get_column(recordings, 2) == [[100, 300], [0, 10]]
    assert (recordings[0].gestures[0].start, recordings[0].gestures[0].end) == (100, 300)


def test_total_row_is_rejected(read):
    with pytest.raises(InputError, match="line 4, column 'label': 'Total'"):
        read("a.csv", make_csv("label,x,y", "a,1,1 a,2,2 Total,3,3"))
    assert read("a.csv", make_csv("label,x,y", "sum,1,1 sum,2,2"))[0].label == "sum"


def test_unused_time_unit_is_reported(read, caplog):
    assert get_column(read("a.csv", "x,y,t_ms\n0,0,0\n1,1,16\n", time_unit="s"), 2) == [[0, 16]]
    assert "--time-unit was not applied" in caplog.text


EVENTS = [
    {"phase": "down", "x": 1, "y": 0, "t": 0},
    {"phase": "down", "x": 5, "y": 0, "t": 8, "pointer": 1},
    {"phase": "up", "x": 2, "y": 0, "t": 3000, "pointer": 0},
    {"phase": "cancel", "t": 3008, "pointer": 1},
]


@pytest.mark.parametrize("content", ["\n".join(map(json.dumps, EVENTS)), json.dumps(EVENTS, indent=1)])
def test_json_events_are_read(read, content):
    assert get_column(read("a.json", content), 2) == [[0, 3000], [8]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps([*EVENTS, {"phase": "grab"}]), "event 5, column 'phase': 'grab'"),
        (json.dumps(EVENTS[0]) + "\n{", "line 2: not valid JSON"),
        ('{"label": "a"}', 'needs "strokes"'),
        ("[[1, 2]]", 'needs "strokes"'),
    ],
)
def test_invalid_json_events_are_rejected(read, content, message):
    with pytest.raises(InputError, match=message):
        read("a.json", content)


@pytest.mark.parametrize(
    "name",
    [
        *("qt-mouse.csv", "qt-tablet.csv", "live-events.ndjson", "pointer-events.json"),
        *("stroke-clock.csv", "dotnet-ticks.csv", "pynput.csv"),
    ],
)
def test_shared_case_has_two_sequential_strokes(shared, name):
    first, second = get_column(read_recordings([shared / "cases/files" / name]), 2)
    assert first[-1] < second[0]
    assert np.diff([first, second]) == pytest.approx(np.full((2, 4), 16), abs=0.02)


@pytest.mark.parametrize(
    ("name", "message", "options"),
    [
        ("whole-seconds.csv", "'time': 1700000000 .*--time-unit", {"time_unit": "s"}),
        ("evdev.csv", "'tracking_id': '-1' .*--column", {"columns": {"contact": "tracking_id"}}),
        ("two-fingers-no-id.csv", "'type': 'touchstart' .*no pointer column", None),
    ],
)
def test_shared_case_requires_an_option(shared, name, message, options):
    paths = [shared / "cases/files" / name]
    with pytest.raises(InputError, match=message):
        read_recordings(paths)
    if options:
        assert len(read_recordings(paths, ReaderOptions(**options))[0].strokes) == 2
