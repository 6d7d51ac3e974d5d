"""The Android module's Java and JNI, on a desktop JVM with fakes of Android's classes."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

from benchmarks.devices import debian
from benchmarks.devices.hosts import build_jvm, compile_java, run_in_python, run_program
from gesture_early import Recognizer
from gesture_early_export.host_verification import has_same_events

DOWN, UP, MOVE, CANCEL, POINTER_DOWN, POINTER_UP, HOVER_MOVE = 0, 1, 2, 3, 5, 6, 7
FINGER, STYLUS, MOUSE = 1, 2, 3
PIXELS_PER_DP = 4
SET_LOW_THRESHOLD = ("threshold", [0.001])


@pytest.fixture(scope="module")
def android_module(export_cached, require_programs):
    require_programs("cc", "cmake", "javac")
    return export_cached("android")


@pytest.fixture(scope="module")
def android_jar():
    try:
        return debian.fetch_android_jar()
    except OSError, subprocess.CalledProcessError:
        return None


@pytest.fixture(scope="module")
def jvm_command(android_module, android_jar, tmp_path_factory):
    return build_jvm(android_module, tmp_path_factory.mktemp("jvm"), android_jar)


@pytest.fixture
def run_on_jvm(jvm_command, golden_model):
    return partial(run_program, jvm_command, labels=Recognizer(golden_model).labels)


def compute_position(pointer, t):
    return 1.25 * t + 60 * pointer, t * t % 400 / 8


def make_motion_call(action, times, pointers, index=0, tools=None, buttons=0):
    """Returns the driver call for a MotionEvent with a sample at each of `times`."""
    tools = tools or [FINGER] * len(pointers)
    header = [
        action,
        index,
        0,
        buttons,
        len(pointers),
        len(times),
        *sum(zip(pointers, tools, strict=True), ()),
    ]
    samples = [
        [t, *(PIXELS_PER_DP * value for pointer in pointers for value in compute_position(pointer, t))]
        for t in times
    ]
    return "motion", [*header, *(value for sample in samples for value in sample)]


def make_feed_calls(phase, times, pointers):
    return [
        ("feed", [phase, *compute_position(pointer, t), t, pointer]) for t in times for pointer in pointers
    ]


@pytest.fixture
def assert_matches_python(run_on_jvm, golden_model):
    """A function that asserts that `android_calls` give the same events as `python_calls` in Python."""

    def assert_matches_python(android_calls, python_calls):
        actual, expected = (
            run_on_jvm([SET_LOW_THRESHOLD, *android_calls]),
            run_in_python(golden_model, [SET_LOW_THRESHOLD, *python_calls]),
        )
        events = [[event for result in results for event in result.events] for results in (actual, expected)]
        assert events[1] and has_same_events(*events)
        assert actual[-1].probabilities == pytest.approx(expected[-1].probabilities, abs=1e-3)

    return assert_matches_python


def test_module_and_documented_activity_compile_against_android_jar(android_module, android_jar, tmp_path):
    shutil.copytree(android_module / "src/main/java", tmp_path / "java")
    guide = (Path(__file__).parents[2] / "docs/android.md").read_text()
    (tmp_path / "java/MainActivity.java").write_text(guide.split("```java")[1].split("```")[0])
    compile_java(tmp_path, tmp_path, android_jar or pytest.skip("needs apt, to fetch Debian's android.jar"))
    assert (tmp_path / "MainActivity.class").exists()


def test_motion_events_match_the_golden(run_on_jvm, check_golden):
    check_golden(run_on_jvm)


def test_labels_are_preserved(jvm_command, golden_model):
    output_lines = subprocess.check_output([*jvm_command, "labels"], text=True).split()
    assert tuple(bytes.fromhex(line).decode() for line in output_lines) == Recognizer(golden_model).labels


def test_historical_samples_of_two_pointers_and_the_idle_timer(assert_matches_python):
    batches = [range(first, first + 40, 8) for first in range(8, 328, 40)]
    assert_matches_python(
        [
            make_motion_call(DOWN, [0], [5]),
            make_motion_call(POINTER_DOWN, [0], [5, 2], index=1),
            *(make_motion_call(MOVE, times, [5, 2]) for times in batches),
            make_motion_call(POINTER_UP, [320], [5, 2], index=0),
            ("timer", [619]),
            ("timer", [700]),
        ],
        [
            *make_feed_calls("down", [0], [5, 2]),
            *make_feed_calls("move", range(8, 328, 8), [5, 2]),
            *make_feed_calls("up", [320], [5]),
            ("tick", [620]),
        ],
    )


@pytest.mark.parametrize("action", [CANCEL, DOWN])
def test_a_cancel_or_a_lost_pointer_up_cancels_the_stroke(assert_matches_python, action):
    times = range(8, 200, 8)
    down_calls = make_feed_calls("down", [200], [1]) if action == DOWN else []
    assert_matches_python(
        [
            make_motion_call(DOWN, [0], [0]),
            make_motion_call(MOVE, times, [0]),
            make_motion_call(action, [200], [1 if down_calls else 0]),
        ],
        [
            *make_feed_calls("down", [0], [0]),
            *make_feed_calls("move", times, [0]),
            *make_feed_calls("cancel", [200], [0]),
            *down_calls,
        ],
    )


def test_only_allowed_tool_types_draw(assert_matches_python):
    times, tools = range(8, 200, 8), [FINGER, STYLUS]
    assert_matches_python(
        [
            ("tools", [STYLUS]),
            make_motion_call(DOWN, [0], [0]),
            make_motion_call(POINTER_DOWN, [0], [0, 1], index=1, tools=tools),
            make_motion_call(MOVE, times, [0, 1], tools=tools),
        ],
        [*make_feed_calls("down", [0], [1]), *make_feed_calls("move", times, [1])],
    )


def test_hovering_and_the_right_mouse_button_draw_nothing(run_on_jvm):
    times, mouse = range(8, 200, 8), {"tools": [MOUSE], "buttons": 2}
    calls = [
        make_motion_call(HOVER_MOVE, times, [0]),
        make_motion_call(DOWN, [200], [0], **mouse),
        make_motion_call(MOVE, [300], [0], **mouse),
    ]
    assert not any(
        result.events or result.probabilities for result in run_on_jvm([SET_LOW_THRESHOLD, *calls])
    )


def test_caution_and_scale(run_on_jvm, golden_model):
    times, recognizer = range(8, 400, 8), Recognizer(golden_model, caution=0.1, scale=2)
    calls = [*make_feed_calls("down", [0], [0]), *make_feed_calls("move", times, [0])]
    expected = [event for _, arguments in calls for event in recognizer.feed(*arguments)]
    actual = [
        event
        for result in run_on_jvm([("caution", [0.1]), ("scale", [2]), *calls])
        for event in result.events
    ]
    assert expected and has_same_events(actual, expected)
