"""End-to-end tests that train, export and run models through the command line."""

import json
import shutil
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

import gesture_early as ge
from gesture_early.data.recording import make_strokes
from gesture_early.runtime.replay import replay_recording

# Zero-area boxes, opposite directions, a prefix gesture, a tap, and labels that need escaping.
SHAPES = {
    "=right": [(0, 0), (1, 0)],
    "à gauche/<script>": [(0, 0), (-1, 0)],
    "down": [(0, 0), (0, 1)],
    "down-up": [(0, 0), (0, 1), (0, 0)],
    "tap": [(0, 0), (0, 0)],
    "long press": [(0, 0)] * 7,
    "T": [(0, 0), (0, 1)],
}
BAR = [(-0.5, 0), (0.5, 0)]


def run_command(*arguments, directory):
    process = subprocess.run(
        [sys.executable, "-m", "gesture_early_cli", *arguments],
        cwd=directory,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "Traceback" not in process.stderr, process.stderr
    return process


def make_ink(label, size, start_ms=0):
    def make_stroke(corners, start_ms):
        points = size * (1 + np.concatenate([np.linspace(a, b, 12) for a, b in pairwise(corners)]))
        return np.column_stack([points, start_ms + 10 * np.arange(len(points))]).tolist()

    return [
        make_stroke(SHAPES[label], start_ms),
        *([make_stroke(BAR, start_ms + 300)] if label == "T" else []),
    ]


def write_samples(path, sizes):
    lines = (
        json.dumps({"label": label, "strokes": make_ink(label, size)}) for size in sizes for label in SHAPES
    )
    path.write_text("\n".join(lines))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    directory = tmp_path_factory.mktemp("job")
    write_samples(directory / "train.jsonl", [100, 140, 180])
    write_samples(directory / "test.jsonl", [125])
    process = run_command("train", "train.jsonl", directory=directory)
    assert process.returncode == 0, process.stderr
    assert "Trained 7 classes on 21 samples" in process.stdout
    assert "Verdict: " in process.stdout
    assert "s left" in process.stderr
    assert run_command("export", "--format", "tflite", directory=directory).returncode == 0
    return directory


@pytest.mark.parametrize("model", ["gesture-model", "gesture-model/model.tflite"])
def test_each_gesture_is_confirmed_once(trained, model):
    events = [
        json.loads(line)
        for line in run_command("run", model, "test.jsonl", directory=trained).stdout.splitlines()
    ]
    ends = [(event["recording"], event["label"]) for event in events if event.get("outcome") == "confirmed"]
    assert ends == list(enumerate(SHAPES))
    assert len(events) == 2 * len(SHAPES)
    down_up = next(event for event in events if event["label"] == "down-up")
    assert down_up["t"] < 230  # its last point


def get_accepted(recognizer, strokes):
    """Replays `strokes`, and returns (label, late) for each accepted gesture."""
    events = replay_recording(recognizer, ge.Recording(make_strokes(strokes)))
    return [(event.label, event.late) for event in events if event.outcome in ("confirmed", "revised")]


def test_a_prefix_gesture_is_committed_late_when_the_next_follows_immediately(trained):
    recognizer = ge.Recognizer(trained / "gesture-model")
    is_correct = [
        get_accepted(recognizer, [*make_ink("down", size), *make_ink(following, size, 350)])
        == [("down", True), (following, False)]
        for size in range(100, 190, 10)
        for following in ("down-up", "à gauche/<script>")
    ]
    assert np.mean(is_correct) > 0.75


@pytest.mark.parametrize("jitter", [0, 1])
def test_a_long_press_is_never_a_tap(trained, jitter):
    recognizer, rng = ge.Recognizer(trained / "gesture-model"), np.random.default_rng(0)

    def classify_press(ms):
        times = np.arange(0, ms, 16) if jitter else [0, ms]
        return [
            label
            for label, _ in get_accepted(
                recognizer, [np.column_stack([rng.uniform(0, jitter, (len(times), 2)), times])]
            )
        ]

    assert [classify_press(ms) for ms in (60, 100, 140)] == [["tap"]] * 3
    assert [classify_press(ms) for ms in (650, 900, 1500, 4000)] == [["long press"]] * 4


def test_calibrate_sets_a_new_threshold_on_the_same_weights(trained, tmp_path):
    directory = shutil.copytree(trained / "gesture-model", tmp_path / "model")
    before = ge.Recognizer(directory).manifest
    # Strokes that begin like a gesture and then diverge.
    turns = [
        [[0, 0, 0], [0, 140, 110], [0, 140 - back, 200], [150, 140 - back, 400]] for back in range(20, 140, 4)
    ]
    background = [ge.Recording(make_strokes([turn])) for turn in turns]
    lax = ge.calibrate(directory, background=background, max_false_per_minute=1e6)
    strict = ge.calibrate(directory, max_false_per_minute=lax.calibration.false_per_minute / 3)

    def count_commits(model):
        return sum(len(replay_recording(ge.Recognizer(model), recording)) for recording in background) / 2

    assert lax.manifest.threshold <= before.threshold
    assert count_commits(strict) <= count_commits(strict.earlier) / 3
    assert count_commits(strict.earlier) / (0.4 * len(turns) / 60) == pytest.approx(
        lax.calibration.false_per_minute, rel=0.1
    )
    assert (
        strict.verdict.false_per_minute["your background"] < lax.verdict.false_per_minute["your background"]
    )
    assert ge.Recognizer(directory / "model.tflite").manifest == strict.manifest


def test_a_set_of_only_taps(tmp_path):
    rng = np.random.default_rng(0)

    def make_taps(count):
        position = rng.uniform(100, 500, 2)
        strokes = [
            np.column_stack([position + rng.normal(0, 0.7, (5, 2)), 220 * i + 20 * np.arange(5)])
            for i in range(count)
        ]
        return ge.Recording(make_strokes(strokes), str(count))

    settings = {"frames": 250_000, "width": 16, "dilations": [1, 2, 4]}
    recognizer = ge.Recognizer(
        ge.train([make_taps(1 + i % 2) for i in range(12)], tmp_path, settings=settings)
    )
    is_correct = [
        [label for label, _ in get_accepted(recognizer, make_taps(1 + i % 2).strokes)] == [str(1 + i % 2)]
        for i in range(40)
    ]
    assert np.mean(is_correct) > 0.9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "bad.jsonl"),
        ('{"label": "a", "strokes": [[[0, 0], [9, 9]]]}', "single class"),
        ('{"label": "a", "strokes": [[[0, 0]]]}\n{"label": "b", "strokes": [[[0', "bad.jsonl, line 2"),
        (
            '{"label": "a", "strokes": [[[0, 0]]]}\n{"label": "b", "strokes": [[[NaN, 0]]]}',
            "bad.jsonl, line 2",
        ),
    ],
)
def test_invalid_data_gives_one_error_and_keeps_the_previous_model(trained, text, cause):
    (trained / "bad.jsonl").write_text(text)
    before = (trained / "gesture-model/model.onnx").read_bytes()
    process = run_command("train", "bad.jsonl", directory=trained)
    assert process.returncode != 0
    assert cause in process.stderr
    assert len(process.stderr.splitlines()) == 1
    assert (trained / "gesture-model/model.onnx").read_bytes() == before


def test_running_a_model_never_imports_tensorflow():
    code = "import sys, gesture_early; gesture_early.Recognizer(); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "onnxruntime" in modules
    assert not {"tensorflow", "keras", "numba", "scipy"} & set(modules)


def test_a_missing_extra_error_gives_the_install_command():
    code = "import sys; sys.modules['keras'] = None; from gesture_early_cli.main import main; main(['train'])"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert process.returncode == 1
    assert 'pip install ".[train]"' in process.stderr
