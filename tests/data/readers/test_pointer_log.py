import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_early.data.pointer_events import PHASES, to_events
from gesture_early.data.recording import make_strokes
from gesture_early.errors import InputError

EXPECTED = [("a b", None, [[[1200.5, -2, 0], [3, 4, 16]], [[5, 6, 48]]])]
BASE_CSV = "label,stroke,x,y,t\na b,1,1200.5,-2,0\na b,1,3,4,16\na b,2,5,6,48\n"


@pytest.mark.parametrize(
    "text",
    [
        BASE_CSV,
        "\ufeff" + BASE_CSV.replace("\n", "\r\n"),
        BASE_CSV.replace(",", "\t").replace("\n", "\r"),
        BASE_CSV.replace(",", " , "),
        "sep=;\n" + BASE_CSV.replace(",", ";").replace("1200.5", "1.200,5"),
        BASE_CSV.replace("1200.5", '"1,200.5"').replace("-2", "\u22122"),
        "Session 4,,,,\n,,,,\n" + BASE_CSV.replace("\n", ",,\n\n"),
        "# exported x and y\n" + BASE_CSV.replace("a b,2", "label,stroke,x,y,t\na b,2"),
        BASE_CSV.replace("label,stroke,x,y,t", "Gesture Name,StrokeID,clientX,Y (px),TIME_MS"),
        "label,stroke,x,y,t\na b,1,1200.5,-2,0\n,,3,4,16\n,2,5,6,48\n",
        "label,stroke,x,y,time (s)\na b,1,1200.5,-2,0\na b,1,3,4,0.016\na b,2,5,6,0.048\n",
        "label;stroke;x;y;t\na b;1;1200,5;-2;0\na b;1;3;4;0,016\na b;2;5;6;0,048\n",
        BASE_CSV.replace("16", "16000000").replace("48", "48000000"),
        "label,stroke,x,y,t\na b,1,1200.5,-2,00:00.0\na b,1,3,4,00:00.016\n"
        "a b,2,5,6,1970-01-01T00:00:00.048Z\n",
        "label,pen_down,x,y,t\na b,1,1200.5,-2,0\na b,TRUE,3,4,16\na b,0,9,9,32\na b,1,5,6,48\n",
        "label,type,x,y,t\na b,pointerdown,1200.5,-2,0\na b,ACTION_MOVE,3,4,16\na b,touchEnd,,,\n"
        "a b,mousemove,9,9,32\na b,Began,5,6,48\na b,up,5,6,48\n",
    ],
)
def test_csv_variants_give_same_recording(read, to_tuples, text):
    assert to_tuples(read("a.csv", text)) == EXPECTED


def test_only_x_and_y_columns_are_required(read, to_tuples, caplog):
    assert to_tuples(read("a.txt", "X Y pressure\n1 2 9\n3 4 9\n")) == [
        (None, None, [[[1, 2, 0], [3, 4, 10]]])
    ]
    assert "columns not read: 'pressure'" in caplog.text


def test_time_unit_option_is_applied(read):
    assert read("a.csv", "x,y,t\n0,0,0\n1,1,2\n", time_unit="s")[0].strokes[0][1, 2] == 2000


def test_sample_numbers_may_restart_for_each_label_and_writer(read):
    rows = "user,class,trial,x,y\n1,007,1,0,0\n1,007,2,0,0\n1,b,1,0,0\n2,b,1,0,0\n2,b,1,1,1\n"
    actual = [
        (recording.writer, recording.label, len(recording.strokes[0])) for recording in read("a.csv", rows)
    ]
    assert actual == [("1", "007", 1), ("1", "007", 1), ("1", "b", 1), ("2", "b", 2)]


def test_contact_stays_down_across_samples(read):
    recordings = read("a.csv", "label,phase,x,y\na,down,0,0\na,move,1,0\nb,move,2,0\nb,up,3,0\n")
    assert [recording.strokes[0][:, 0].tolist() for recording in recordings] == [[0, 1], [2, 3]]


def test_unicode_normalization_variants_do_not_split_sample(read):
    assert len(read("a.csv", "label,x,y\n\u00e9,0,0\ne\u0301,1,1\n")) == 1


def test_hover_is_counted(read, caplog):
    read("a.csv", "phase,x,y\nmove,0,0\nmove,1,0\ndown,2,0\nup,2,0\n")
    assert "line 2: hover" in caplog.text
    assert "2 rows" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,4\n", "no line names columns for x and y"),
        ("x,y,X\n1,2,3\n", "line 1: two columns"),
        ("x,y\n1,2\nNaN,4\n", "line 3, column 'x': 'NaN' is not a finite number"),
        ("x,y\n1,2\n3,\n", "line 3, column 'y': '' is blank"),
        ("x,y\n1,5,2,5\n", "line 2: has 4 cells"),
        ("x,y,t\n1,2,0\n3,4", "line 3: has 2 cells"),
        ("x;y\n984;1\n1.016;2\n", "line 3, column 'x': '1.016' has an ambiguous decimal mark"),
        ('x,y,label\n1,2,"a\n3,4,a\n', "line 2: a quote is not closed"),
        ("x,y,action\n1,2,0\n", "line 2, column 'action': '0' is not a phase"),
        ("x,y,t\n" + "1,2,1.70E+12\n" * 9, "never advances"),
        ("x,y,t\n1,2,30\n1,2,20\n1,2,10\n1,2,0\n", "sort by time"),
        ("x,y,t\n1,2,0\n1,2,200\n1,2,0\n1,2,200\n", "line 4, .*sample column"),
        ("x,y,sample\n" + "".join(f"1,2,{n}\n" for n in range(9)), "numbers the rows"),
        ("label,x,y\nTick.,0,0\ntick,1,1\ntick,2,2\n", "line 2: only this row has 'Tick.'"),
        ("x (mm),y (cm)\n1,2\n", "same unit, got mm and cm"),
        ("x,y,label\n1,2,café\n".encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_invalid_or_ambiguous_table_error_gives_cause(read, text, message):
    with pytest.raises(InputError, match=rf"a\.csv.*{message}"):
        read("a.csv", text)


POINT = st.tuples(st.floats(-1e4, 1e4), st.floats(-1e4, 1e4))
LABEL = st.sampled_from(["é", 'a, "b"; c', "a/b", "<script>", "=1+1", "#1", "two\nlines"])


@given(
    LABEL, st.lists(st.lists(POINT, min_size=1, max_size=6), min_size=1, max_size=3), st.sampled_from(",\t")
)
def test_simultaneous_fingers_round_trip(read, to_tuples, label, fingers, delimiter):
    strokes = make_strokes(np.column_stack([xy, 8 * np.arange(len(xy)) + n]) for n, xy in enumerate(fingers))
    text = io.StringIO()
    csv_writer = csv.writer(text, delimiter=delimiter)
    csv_writer.writerow(["label", "x", "y", "t (ms)", "phase", "pointer"])
    csv_writer.writerows(
        [label, x, y, t, PHASES[int(phase)], id_] for x, y, t, phase, id_ in to_events(strokes).tolist()
    )
    assert to_tuples(read("a.csv", text.getvalue())) == [
        (label, None, [stroke.tolist() for stroke in strokes])
    ]


def get_x_values(recordings):
    return [stroke[:, 0].tolist() for recording in recordings for stroke in recording.strokes]


def make_csv(header, rows):
    return "\n".join([header, *rows.split()]) + "\n"


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("event,x,y", "pointerdown,1,5 pointermove,2,5 pointercancel,0,0 pointermove,9,9 down,3,5 up,4,5"),
        ("event,x,y", "began,1,5 moved,2,5 cancelled,, began,3,5 ended,4,5"),
        ("event,buttons,x,y", "down,1,1,5 move,1,2,5 move,0,9,9 up,0,9,9 down,32,3,5 up,0,4,5"),
        ("event,buttons,x,y", "move,2,1,5 up,0,2,5 move,0,9,9 move,1,3,5 move,1,4,5"),
        ("event,buttons,x,y", "down,0,1,5 move,0,2,5 up,0,2,5 move,0,9,9 down,0,3,5 move,0,4,5"),
        ("buttons,x,y", "2,1,5 3,2,5 0,9,9 1,3,5 1,4,5"),
        ("event,x,y", "mousedown,1,5 wheel,0,0 mouseup,2,5 dblclick,9,9 down,3,5 gotpointercapture,, up,4,5"),
        (
            "event,x,y",
            "leftMouseDown,1,5 leftMouseDragged,2,5 mouseMoved,9,9 scrollWheel,0,0 drag,3,5 up,4,5",
        ),
        ("button,state,x,y", "L,Down,1,5 WheelUp,Down,0,0 L,Up,2,5 Scroll,Down,0,0 L,Down,3,5 L,Up,4,5"),
        ("action,x,y", "DOWN,1,5 MOVE,2,5 ACTION_HOVER_MOVE,9,9 DOWN,3,5 ACTION_BUTTON_PRESS,3,5 UP,4,5"),
    ],
)
def test_cancel_hover_and_wheel_events_are_skipped(read, header, rows):
    assert get_x_values(read("a.csv", make_csv(header, rows))) == [[1, 2], [3, 4]]


@pytest.mark.parametrize("per_ms", [1e-3, 1, 1e3, 1e6])
@pytest.mark.parametrize(
    ("hertz", "seconds"),
    [(9, 2), (9, 600), (60, 0.2), (60, 100), (240, 1), (500, 0.5), (1000, 0.1), (8000, 0.4)],
)
def test_time_unit_is_inferred_at_any_sampling_rate(read, hertz, seconds, per_ms):
    ms = np.arange(hertz * seconds) * 1000 / hertz
    circle_points = np.column_stack([np.cos(ms / 200), np.sin(ms / 200), (ms + 5000) * per_ms])
    (recording,) = read("a.csv", "x,y,t\n" + "".join(f"{x},{y},{t}\n" for x, y, t in circle_points.tolist()))
    assert np.ptp(recording.strokes[0][:, 2]) == pytest.approx(ms[-1])


@pytest.mark.parametrize(("times", "ms"), [((1.25, 2), 750), ((0, 1500), 1500), ((0, 1, 2, 3), 3)])
def test_time_unit_is_inferred_from_few_points(read, times, ms):
    (recording,) = read("a.csv", "x,y,Log Timestamp\n" + "".join(f"0,0,{t}\n" for t in times))
    assert np.ptp(recording.strokes[0][:, 2]) == ms
