from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_early.errors import InputError

CODES = {"DOWN": 0, "UP": 1, "MOVE": 2, "POINTER_DOWN": 5, "POINTER_UP": 6}
# (action, pointer index, {pointer id: x}). The first pointer is released first, and its id
# is reused immediately.
EVENTS = [
    ("DOWN", 0, {0: 10}),
    ("POINTER_DOWN", 1, {0: 11, 1: 50}),
    ("MOVE", 0, {0: 12, 1: 51}),
    ("POINTER_UP", 0, {0: 13, 1: 52}),
    ("POINTER_DOWN", 0, {0: 90, 1: 53}),
    ("POINTER_UP", 1, {0: 91, 1: 54}),
    ("MOVE", 0, {0: 92}),
    ("UP", 0, {0: 93}),
]
EXPECTED_X = [[10, 11, 12, 13], [50, 51, 52, 53, 54], [90, 91, 92, 93]]


def to_name(action, index):
    return f"ACTION_{action}" + f"({index})" * action.startswith("POINTER")


def get_x_values(recordings):
    return [stroke[:, 0].tolist() for recording in recordings for stroke in recording.strokes]


def make_log(format_action, events=EVENTS, pointer="pointerId"):
    rows = [
        f"{format_action(action, index)},{id_},{x},0,{16 * step}\n"
        for step, (action, index, x_by_pointer) in enumerate(events)
        for id_, x in x_by_pointer.items()
    ]
    return f"action,{pointer},x,y,eventTime\n" + "".join(rows)


@pytest.mark.parametrize(
    "format_action",
    [
        to_name,
        lambda action, index: action,
        lambda action, index: CODES[action],
        lambda action, index: CODES[action] + 256 * index,
    ],
)
def test_events_that_list_every_pointer(read, format_action):
    assert get_x_values(read("a.csv", make_log(format_action, EVENTS * 2))) == EXPECTED_X * 2


def test_simultaneous_actions_in_separate_rows(read):
    events = [
        ("DOWN", 0, {0: 10}),
        ("POINTER_DOWN", 1, {1: 20, 2: 30}),
        ("POINTER_UP", 1, {1: 21, 2: 31}),
        ("POINTER_DOWN", 1, {1: 40, 2: 50}),
        ("UP", 0, {0: 11}),
    ]
    assert get_x_values(read("a.csv", make_log(to_name, events))) == [
        [10, 11],
        [20, 21],
        [30, 31],
        [40],
        [50],
    ]


def test_logcat_events_are_read(read):
    lines = ["--------- beginning of main"]
    for step, (action, index, x_by_pointer) in enumerate(EVENTS):
        pointers = "".join(
            f"id[{n}]={id_}, x[{n}]={x}.0, y[{n}]=7.0, " for n, (id_, x) in enumerate(x_by_pointer.items())
        )
        lines.append(
            f"D/Pad: MotionEvent {{ action={to_name(action, index)}, {pointers}eventTime={16 * step} }}"
        )
    recordings = read("a.log", "\n".join(lines))
    assert get_x_values(recordings) == EXPECTED_X
    assert recordings[0].strokes[1][0].tolist() == [50, 7, 16]
    with pytest.raises(InputError, match=r"line 9: .*lacks"):
        read("a.log", "\n".join(lines)[:-20])


@pytest.mark.parametrize("codes", ["0112", "0123", "1220", "0120120"])
def test_non_android_action_codes_are_rejected(read, codes):
    with pytest.raises(InputError, match="is not a phase"):
        read("a.csv", "action,x,y\n" + "".join(f"{code},1,1\n" for code in codes))


def test_pointer_indices_are_rejected_only_if_reassigned(read):
    events = [*EVENTS[:3], ("POINTER_UP", 0, {0: 13, 1: 52}), ("UP", 0, {0: 14})]
    assert (
        get_x_values(read("a.csv", make_log(lambda action, _: action, events, "pointerIndex")))[0][-1] == 14
    )
    events[-1] = ("UP", 0, {0: 53})
    with pytest.raises(InputError, match="getPointerId"):
        read("a.csv", make_log(lambda action, _: action, events, "pointerIndex"))


FUZZED_EVENT = st.tuples(
    st.sampled_from([*CODES, "CANCEL", "HOVER_MOVE"]),
    st.integers(0, 3),
    st.dictionaries(st.integers(0, 2), st.sampled_from([1, 2, ""]), min_size=1),
)


@settings(max_examples=300)
@given(st.lists(FUZZED_EVENT, max_size=8), st.sampled_from(["pointerId", "pointerIndex"]))
def test_fuzzed_events_give_strokes_or_input_error(read, events, pointer):
    with suppress(InputError):
        strokes = get_x_values(read("a.csv", make_log(to_name, [EVENTS[0], *events], pointer)))
        assert strokes[0][0] == 10
        assert sum(map(len, strokes)) <= 1 + sum(len(x_by_pointer) for _, _, x_by_pointer in events)
