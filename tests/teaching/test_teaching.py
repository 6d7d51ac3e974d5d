"""The dictionary's part in recognition, beside a network that says what each test tells it to."""

import gc
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from gesture_early import InputError, Recognizer
from gesture_early.data.pointer_events import CANCEL, DOWN, IDLE, UP
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.runtime import layout
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.replay import iter_pointer_events, replay_recording
from gesture_early.sparse import Dictionary, fit_dictionary
from gesture_early_cli.run import command as run_command

LABELS = ("vee", "box")
VEE = [(0, 0), (60, 120), (120, 0)]
BOX = [(0, 0), (0, 120), (120, 120), (120, 0), (0, 0)]
ZED = [(0, 0), (120, 0), (0, 120), (120, 120)]
ROOT = [*VEE, (330, 0), (330, 60)]  # begins as VEE does, which takes 27 steps
DASH = [(0, 150), (120, 150)]
JUNK = [(60, 60), (0, 70), (110, 10), (100, 120), (95, 0), (10, 110), (120, 70), (20, 20)]


class Network:
    """`script` maps a step's number to a label to commit to, or to an outcome. A lift confirms."""

    manifest = Manifest("fast", LABELS, step_length=10.0, idle_ms=750.0)

    def __init__(self, script, spans_lifts):
        self.script, self.spans_lifts = script, spans_lifts
        self.clear()

    def clear(self):
        self.count, self.age, self.is_open = 0, 0, False

    def step(self, step):
        self.count += 1
        self.age = 1 if step[DOWN] and not self.spans_lifts else self.age + 1
        said, output = self.script.get(self.count), np.zeros(layout.PROBABILITIES + len(LABELS))
        stops = step[IDLE] or step[CANCEL] or (step[UP] and not self.spans_lifts)
        if self.is_open and (said or stops):
            output[layout.END_OUTCOME] = (
                layout.CANCELLED if said == "cancel" or step[CANCEL] else layout.CONFIRMED
            )
            self.is_open = False
        if said in LABELS:
            output[layout.COMMIT] = layout.CONFIRMED_COMMIT if stops else layout.OPEN_COMMIT
            output[layout.LABEL], self.is_open = LABELS.index(said), not stops
        output[layout.AGE] = self.age
        if said == "late box":  # for the ink from the first step on
            output[layout.COMMIT], output[layout.LABEL], output[layout.AGE] = (
                layout.LATE_COMMIT,
                1,
                self.count,
            )
        output[layout.PROBABILITIES] = self.is_open or (self.spans_lifts and not stops)
        return output


def make(script=None, spans_lifts=False, taught=(), **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gesture_early.recognizer.open_backend", lambda _: Network(script or {}, spans_lifts))
        recognizer = Recognizer(**options)
    for label, *shapes in taught:
        recognizer.learn(label, ink(*shapes))
    return recognizer


def ink(*shapes, size=1.0, wobble=0.0, seed=0, together=False, gap_ms=300):
    """Timed strokes through each shape's corners."""
    rng, strokes, t = np.random.default_rng(seed), [], 0.0
    for shape in shapes:
        corners = np.array(shape, float) + rng.normal(0, wobble, (len(shape), 2))
        places = np.linspace(0, len(corners) - 1, 20 * len(corners) - 19)
        x, y = (np.interp(places, np.arange(len(corners)), axis) * size for axis in corners.T)
        strokes.append(np.column_stack([x, y, t + 10 * np.arange(len(x))]))
        t = 0.0 if together else strokes[-1][-1, 2] + gap_ms
    return strokes


def drawn(*shapes, **options):
    return ink(*shapes, **{"wobble": 3, "seed": 99, **options})


def words(events):
    return [(event.outcome or "commit", event.label) for event in events]


def heard(recognizer, strokes):
    return words(replay_recording(recognizer, Recording(tuple(strokes))))


def fed(recognizer, strokes):
    """The events so far, with no tick at the end."""
    return [
        event for each in iter_pointer_events(Recording(tuple(strokes))) for event in recognizer.feed(*each)
    ]


def announced(label):
    return [("commit", label), ("confirmed", label)]


def training_data(count):
    shapes = dict(zip(LABELS, (VEE, BOX), strict=True))
    return [
        Recording(tuple(ink(shape, wobble=5, seed=seed)), label)
        for label, shape in shapes.items()
        for seed in range(count)
    ]


@pytest.fixture(params=[2, 15, 30])
def full(request):
    return fit_dictionary(training_data(request.param))


def test_a_new_class_is_announced_at_the_lift():
    recognizer, strokes = make(taught=[("zed", ZED)]), drawn(ZED)
    events = fed(recognizer, strokes)
    assert words(events) == announced("zed")
    assert {(event.start, event.t) for event in events} == {(0, strokes[0][-1, 2])}
    assert recognizer.tick(1e6) == []
    assert recognizer.labels == (*LABELS, "zed")


@pytest.mark.parametrize("strokes", [drawn(JUNK), drawn(ZED[::-1]), drawn(ZED, size=0.1), drawn([(5, 5)])])
def test_junk_is_silent(strokes):
    assert heard(make(taught=[("zed", ZED)]), strokes) == []


@pytest.mark.parametrize(
    "script",
    [{8: "vee"}, {8: "vee", 31: "confirm"}, {8: "vee", 31: "cancel"}, {8: "vee", 31: "confirm", 40: "box"}],
)
def test_a_gesture_that_begins_like_a_trained_one_has_one_commit_and_is_revised(script):
    recognizer = make(script, taught=[("root", ROOT)])
    assert heard(recognizer, drawn(ROOT)) == [("commit", "vee"), ("revised", "root")]


def test_the_trained_gesture_that_a_taught_one_begins_with_is_confirmed_at_once():
    assert words(fed(make({8: "vee"}, taught=[("root", ROOT)]), drawn(VEE))) == announced("vee")


def test_an_end_is_held_only_until_the_ink_turns_away():
    strokes = drawn([*VEE, (180, 0), (-120, 40), (-120, 300)])
    events = fed(make({8: "vee", 30: "confirm"}, taught=[("root", ROOT)]), strokes)
    assert words(events) == announced("vee")
    assert 600 < events[1].t < 750  # the turn is at 600


def test_several_strokes_revise_the_commit_to_the_first():
    recognizer = make({8: "vee", 36: "box"}, taught=[("ground", VEE, DASH)])
    assert words(fed(recognizer, drawn(VEE, DASH))) == [("commit", "vee"), ("revised", "ground")]


def test_the_first_of_several_strokes_keeps_its_own_name_if_no_more_come():
    recognizer = make({8: "vee"}, taught=[("ground", VEE, DASH)])
    assert words(fed(recognizer, drawn(VEE))) == [("commit", "vee")]
    assert words(recognizer.reset()) == [("confirmed", "vee")]
    assert heard(recognizer, drawn(VEE, ZED)) == announced("vee")


def test_a_part_of_a_taught_gesture_is_not_the_gesture():
    assert heard(make(taught=[("bang", [(0, 0), (0, 120)], [(0, 130)])]), ink([(0, 0), (0, 120)])) == []


@pytest.mark.parametrize(("gap_ms", "expected"), [(1200, announced("two")), (5000, [])])
def test_strokes_are_joined_across_a_short_pause_only(gap_ms, expected):
    assert heard(make(taught=[("two", ZED, DASH)]), drawn(ZED, DASH, gap_ms=gap_ms)) == expected


def test_one_taught_gesture_may_begin_another():
    recognizer = make(taught=[("zed", ZED), ("two", ZED, DASH)])
    assert heard(recognizer, drawn(ZED)) == announced("zed")
    assert heard(recognizer, drawn(ZED, DASH)) == [("commit", "zed"), ("revised", "two")]


@pytest.mark.parametrize("step", [8, 36])
def test_a_taught_stroke_does_not_break_up_a_trained_gesture_of_several(step):
    recognizer = make({step: "box"}, spans_lifts=True, taught=[("tick", VEE)])
    events = heard(recognizer, drawn(VEE, JUNK))
    assert [label for _, label in events] == ["box" if step == 8 else "tick", "box"]


def test_fingers_are_counted():
    recognizer, above = make(taught=[("one", DASH)]), [(0, 0), (120, 0)]
    recognizer.learn("two", ink(DASH, above, together=True))
    assert words(fed(recognizer, drawn(DASH, above, together=True))) == announced("two")
    assert heard(recognizer, drawn(DASH)) == announced("one")


def test_a_double_tap_can_be_taught():
    tap, recognizer = [(0, 0), (1, 1)], make()
    recognizer.learn("double", drawn(tap, tap, seed=1))
    assert heard(recognizer, drawn(tap, tap)) == announced("double")
    assert heard(recognizer, drawn(tap)) == heard(recognizer, drawn(VEE, DASH)) == []


def shifted(strokes, ms):
    return [stroke + np.array([0, 0, ms]) for stroke in strokes]


def press(ms, points=2):
    return [np.column_stack([np.arange(points) % 2, np.zeros(points), np.linspace(0, ms, points)])]


@pytest.mark.parametrize("held", [press(600), press(3000), press(1500, points=90)])
def test_a_long_press_is_not_a_tap(held):
    recognizer = make()
    recognizer.learn("tap", press(80))
    assert heard(recognizer, held) == []
    recognizer.learn("hold", press(800, points=50))
    assert heard(recognizer, held) == announced("hold")
    assert heard(recognizer, press(120)) == announced("tap")


def test_a_taught_tap_is_not_the_dot_of_an_i_nor_half_of_a_slow_double_tap():
    recognizer, stem = make(), ink([(0, 0), (0, 40)])
    recognizer.learn("double", press(60) + shifted(press(60), 200))
    assert heard(recognizer, press(60) + shifted(press(60), 1500)) == []
    recognizer.learn("tap", press(80))
    assert heard(recognizer, stem + shifted(press(60), 400)) == []
    assert heard(recognizer, stem + shifted(press(60), 1200)) == announced("tap")


def test_a_letter_is_not_the_larger_gesture_of_its_shape():
    recognizer = make(taught=[("zed", ZED)])
    assert heard(recognizer, drawn(ZED, size=0.4)) == []
    assert (
        heard(recognizer, drawn(ZED, size=0.7)) == heard(recognizer, drawn(ZED, size=3)) == announced("zed")
    )
    recognizer.learn("zed", ink(ZED, size=0.4))
    assert heard(recognizer, drawn(ZED, size=0.4)) == announced("zed")


def test_amid_ink_of_its_own_size_a_gesture_must_be_drawn_well():
    recognizer, rough = make(taught=[("zed", ZED)]), [(0, 34), (100, 0), (18, 120), (150, 70)]
    assert heard(recognizer, ink(rough)) == announced("zed")
    assert heard(recognizer, ink(JUNK, rough)) == []
    assert heard(recognizer, ink(np.array(JUNK) / 3, rough)) == announced("zed")
    assert heard(recognizer, ink(JUNK, ZED)) == announced("zed")


def test_a_pointer_that_only_pauses_draws_no_taught_gesture():
    recognizer = make(taught=[("zed", ZED)])
    *inputs, (_, x, y, t, _) = iter_pointer_events(Recording(tuple(drawn(ZED))))
    assert [event for each in inputs for event in recognizer.feed(*each)] + recognizer.tick(t + 900) == []
    assert words(recognizer.feed("up", x, y, t + 1000)) == announced("zed")


def test_a_gesture_that_has_ended_is_not_named_again():
    recognizer = make({8: "vee", 26: "confirm"}, taught=[("vee", VEE)])
    recognizer._taught.opinion.may_go_on = lambda ink, is_lifted: False
    assert heard(recognizer, drawn(VEE)) == announced("vee")


def test_a_clock_that_starts_again_loses_no_gesture():
    recognizer = make(taught=[("zed", ZED)])
    assert words(fed(recognizer, drawn(ZED)) + fed(recognizer, drawn(ZED))) == announced("zed") * 2


def test_taps_may_come_from_a_fitted_dictionary():
    tap = [stroke + np.array([300, 300, 0]) for stroke in press(60)]
    double = tap + shifted(tap, 200)
    dictionary = fit_dictionary([Recording(tuple(tap), "tap"), Recording(tuple(double), "double")])
    assert heard(make(dictionary=dictionary), double) == [("commit", "tap"), ("revised", "double")]


def test_a_stray_click_does_not_spoil_later_lessons():
    recognizer = make()
    recognizer.learn("zed", press(80))
    for label, shape in (("zed", ZED), ("root", ROOT)):
        recognizer.learn(label, ink(shape))
        assert heard(recognizer, drawn(ZED)) == announced("zed")


def test_a_gesture_taught_with_a_long_pause_is_waited_for():
    recognizer = make({8: "vee"})
    recognizer.learn("ground", ink(VEE, DASH, gap_ms=1000))
    assert heard(recognizer, drawn(VEE, DASH, gap_ms=1300)) == [("commit", "vee"), ("revised", "ground")]
    assert words(fed(recognizer, drawn(VEE)) + recognizer.tick(1500)) == [("commit", "vee")]
    assert words(recognizer.tick(400 + recognizer.idle_ms)) == [("confirmed", "vee")]


@pytest.mark.parametrize("gap_ms", [300, 5000])
def test_a_lost_up_costs_only_its_own_stroke(gap_ms):
    recognizer = make(taught=[("zed", ZED)])
    recognizer.feed("down", 900, 900, -gap_ms - 16, pointer=77)
    recognizer.feed("move", 940, 900, -gap_ms, pointer=77)
    assert words(fed(recognizer, drawn(ZED, ZED))) == announced("zed") * 2


def test_a_late_pair_passes_with_its_flag(full):
    events = fed(make({55: "late box"}, taught=[("zed", ZED)], dictionary=full), drawn(BOX, ZED))
    assert words(events) == announced("box") + announced("zed")
    assert [event.late for event in events] == [True, True, False, False]
    assert events[0].t == events[1].t < events[2].t


def test_a_late_name_for_taught_ink_is_dropped():
    assert heard(make({50: "late box"}, taught=[("zed", ZED)]), drawn(ZED, JUNK)) == announced("zed")


def test_a_resting_palm_is_no_part_of_the_gesture():
    recognizer = make(taught=[("zed", ZED)])
    recognizer.feed("down", 400, 400, -500, pointer=9)
    assert words(fed(recognizer, drawn(ZED))) == announced("zed")
    assert recognizer.feed("cancel", 0, 0, 700, pointer=9) + recognizer.tick(1e6) == []


@pytest.mark.parametrize("script", [{}, {8: "vee"}])
def test_a_cancelled_touch_is_never_announced(script):
    recognizer = make(script, taught=[("zed", ZED)])
    *inputs, (_, x, y, t, _) = iter_pointer_events(Recording(tuple(drawn(ZED))))
    events = [event for each in [*inputs, ("cancel", x, y, t)] for event in recognizer.feed(*each)]
    assert words(events + recognizer.tick(1e6)) == [("commit", "vee"), ("cancelled", "vee")] * len(script)


@pytest.mark.parametrize("is_full", [False, True])
def test_a_variant_adds_to_its_class(full, is_full):
    def with_variant(script):
        return make(script, taught=[("box", ROOT)], dictionary=full if is_full else None)

    assert heard(with_variant({}), drawn(ROOT)) == announced("box")
    assert heard(with_variant({8: "vee", 31: "confirm"}), drawn(ROOT)) == [
        ("commit", "vee"),
        ("revised", "box"),
    ]
    assert heard(with_variant({8: "box"}), drawn(BOX)) == announced("box")


@pytest.mark.parametrize(
    ("shape", "end"), [(VEE, ("confirmed", "vee")), (BOX, ("revised", "box")), (JUNK, ("cancelled", "vee"))]
)
def test_a_full_dictionary_confirms_revises_and_cancels(full, shape, end):
    assert heard(make({8: "vee"}, dictionary=full), drawn(shape)) == [("commit", "vee"), end]


def test_the_training_data_names_nothing_that_the_network_did_not_keep(full):
    assert heard(make(dictionary=full), drawn(VEE)) == []
    events = heard(make({8: "vee", 20: "cancel"}, dictionary=full), drawn(VEE))
    assert events == [("commit", "vee"), ("cancelled", "vee")]


def test_a_class_that_the_model_lacks_is_taught_by_fitting():
    dictionary = fit_dictionary([*training_data(3), Recording(tuple(ink(ZED)), "zed")])
    assert heard(make(dictionary=dictionary), drawn(ZED)) == announced("zed")


def test_an_end_in_mid_stroke_stands(full):
    assert heard(make({8: "vee", 55: "confirm"}, dictionary=full), drawn(JUNK)) == announced("vee")


def test_a_class_that_the_dictionary_lacks_is_never_cancelled():
    boxes = fit_dictionary([sample for sample in training_data(30) if sample.label == "box"])
    for dictionary in (boxes, Dictionary()):
        assert heard(make({8: "vee"}, dictionary=dictionary), drawn(VEE)) == announced("vee")


def test_what_is_saved_works_at_another_scale(tmp_path):
    recognizer = make(scale=100)
    recognizer.learn("zed", ink(ZED, size=0.01))
    assert heard(recognizer, drawn(ZED, size=0.01)) == announced("zed")
    recognizer.save_dictionary(tmp_path / "mine.dict")
    assert heard(make(dictionary=str(tmp_path / "mine.dict")), drawn(ZED)) == announced("zed")


def test_a_dictionary_is_saved_before_anything_is_taught(tmp_path):
    make().save_dictionary(tmp_path / "empty.dict")
    assert make(dictionary=tmp_path / "empty.dict").labels == LABELS


def test_labels_that_look_alike_are_one_class():
    assert make(taught=[(" cafe\u0301 ", ZED), ("café", ZED), (7, VEE)]).labels == (*LABELS, "café", "7")


@pytest.mark.parametrize(
    ("label", "strokes", "cause"),
    [
        ("", ink(ZED), "label is empty"),
        (["a"], ink(ZED), "text or a number"),
        ("zed", [], "no ink"),
        ("zed", [[[0, 0], [np.nan, 1]]], "not a finite number"),
    ],
)
def test_a_bad_sample_teaches_nothing(label, strokes, cause):
    recognizer = make()
    with pytest.raises(ValueError, match=cause):
        recognizer.learn(label, strokes)
    assert recognizer.labels == LABELS


def test_a_damaged_dictionary_is_named(tmp_path):
    (tmp_path / "bad.dict").write_text("no")
    with pytest.raises(InputError, match=r"bad\.dict"):
        make(dictionary=tmp_path / "bad.dict")


def test_a_commit_made_before_the_first_lesson_still_ends():
    recognizer = make({2: "vee"})
    recognizer.feed("down", 0, 0, 0)
    assert words(recognizer.feed("move", 50, 0, 10)) == [("commit", "vee")]
    recognizer.learn("zed", ink(ZED))
    assert words(recognizer.feed("up", 50, 0, 20)) == [("confirmed", "vee")]


_PIECES = [list(iter_pointer_events(Recording(tuple(drawn(shape))))) for shape in (VEE, ZED, DASH, ROOT)]
_NOISE = st.tuples(
    st.sampled_from(["down", "move", "up", "cancel"]),
    st.sampled_from([0.0, 90.0, -1e300]),
    st.sampled_from([0.0, 90.0]),
    st.sampled_from([0.0, -900.0, 900.0]),
    st.integers(0, 2),
)


@given(
    st.dictionaries(
        st.integers(1, 150), st.sampled_from([*LABELS, "confirm", "cancel", "late box"]), min_size=5
    ),
    st.booleans(),
    st.lists(st.sampled_from(_PIECES) | st.lists(_NOISE, min_size=1, max_size=3), max_size=8),
)
def test_every_commit_gets_exactly_one_end(script, spans_lifts, pieces):
    taught = [("root", ROOT), ("zed", ZED), ("ground", VEE, DASH), ("two", ZED, DASH)]
    recognizer, events, now = make(script, spans_lifts, taught), [], 0.0
    for piece in pieces:
        for phase, x, y, t, pointer in piece:
            found = recognizer.feed(phase, x, y, now + t, pointer)
            assert all(event.t == now + t for event in found)
            events += found
        now += piece[-1][3] + 200
    events += recognizer.reset()
    assert [event.type for event in events] == ["commit", "end"] * (len(events) // 2)
    for commit, end in zip(events[::2], events[1::2], strict=True):
        assert (end.outcome == "revised") == (end.label != commit.label)
        assert end.late == commit.late and (end.t == commit.t or not end.late)


def test_memory_is_bounded_on_an_endless_stroke():
    recognizer = make(taught=[("zed", ZED)])
    recognizer.feed("down", 0, 0, 0)

    def used_after(first):
        for t in range(first, first + 6000):
            recognizer.feed("move", 2.0 * t, 0.0, float(t))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = used_after(1), used_after(6001)
    finally:
        tracemalloc.stop()
    assert after - before < 50_000


def test_run_takes_a_dictionary(tmp_path, monkeypatch):
    make(taught=[("zed", ZED)]).save_dictionary(tmp_path / "mine.dict")
    (tmp_path / "ink.jsonl").write_text(json.dumps({"strokes": [make_strokes(drawn(ZED))[0].tolist()]}))
    monkeypatch.setattr("gesture_early.recognizer.open_backend", lambda _: Network({}, False))
    arguments = ["model", str(tmp_path / "ink.jsonl"), "--dictionary", str(tmp_path / "mine.dict")]
    result = CliRunner().invoke(run_command, arguments)
    assert [json.loads(line)["label"] for line in result.stdout.splitlines()] == ["zed", "zed"]


def test_sparse_is_imported_only_for_a_dictionary_and_needs_no_extra():
    script = """
import sys, types
from gesture_early import recognizer
from gesture_early.runtime import manifest
backend = types.SimpleNamespace(
    manifest=manifest.Manifest("fast", ("a",), 10, 750), clear=list, step=lambda step: 0 * step[:8]
)
recognizer.open_backend = lambda model: backend
watcher = recognizer.Recognizer()
def draw():
    return watcher.feed("down", 0, 0, 0) + watcher.feed("up", 90, 0, 9) + watcher.reset()
assert draw() == [] and watcher.labels == ("a",)
assert "gesture_early.sparse" not in sys.modules
watcher.learn("dash", [[[0, 0], [90, 0]]])
assert len(draw()) == 2
assert not {"numba", "scipy", "sklearn", "matplotlib", "tensorflow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
