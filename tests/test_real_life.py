"""Tests the bundled model with device noise and on background ink, as rates over many inputs."""

import numpy as np
import pytest

from gesture_early import Recognizer, read
from gesture_early.data.contacts import count_contacts
from gesture_early.data.geometry import measure_box_size
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.runtime.replay import replay_recording
from gesture_early.training.negatives.near_misses import extract_prefix

SHAPES = ("circle", "triangle", "star", "heart")


@pytest.fixture(scope="module")
def get_accepted():
    """A function that replays strokes and returns the labels of the accepted gestures."""
    recognizer = Recognizer()

    def get_labels(strokes):
        events = replay_recording(recognizer, Recording(make_strokes(strokes)))
        return [event.label for event in events if event.outcome in ("confirmed", "revised")]

    return get_labels


@pytest.fixture(scope="module")
def samples():
    """Samples by synthetic writers that are not in the training set."""
    return generate_builtin_samples(seed=5)[::7]


def make_stroke(corners, ms=600.0, start_ms=0.0, points=60):
    """Returns a constant-speed stroke, (points, 3), through complex `corners`, lasting `ms`."""
    path = np.asarray(corners, complex)
    cumulative_length = np.append(0, np.cumsum(np.abs(np.diff(path)) + 1e-9))
    path = np.interp(np.linspace(0, cumulative_length[-1], points), cumulative_length, path)
    return np.column_stack([path.real, path.imag, start_ms + np.linspace(0, ms, points)])


def choose_time(strokes, rng):
    return max(stroke[-1, 2] for stroke in extract_prefix(strokes, rng.uniform(0.2, 0.8)))


def round_times_to_100_ms(strokes, rng):
    return [np.column_stack([s[:, :2], (s[:, 2] + 37) // 100 * 100]) for s in strokes]


def round_times_to_float32(strokes, rng):
    return [np.column_stack([s[:, :2], np.float32(s[:, 2] + 2e8)]) for s in strokes]


def insert_delay(strokes, rng):
    delay_time = choose_time(strokes, rng)
    return [s + np.outer(s[:, 2] > delay_time, (0, 0, 350)) for s in strokes]


def drop_contact(strokes, rng):
    first, *others = strokes
    split_index = int(rng.uniform(0.25, 0.75) * len(first))
    return [first[:split_index], first[split_index + 1 :], *others] if len(first) > 12 else strokes


def swap_points(strokes, rng):
    swapped = [s.copy() for s in strokes]
    for s in swapped:
        for i in np.flatnonzero(rng.random(len(s) - 1) < 0.03):
            if np.abs(s[i, :2] - s[i + 1, :2]).max() < 4:
                s[[i, i + 1], :2] = s[[i + 1, i], :2]
    return swapped


def add_drifting_palm(strokes, rng):
    end_ms = max(s[-1, 2] for s in strokes)
    return [make_stroke([450 + 400j, 462 + 408j], end_ms + 400, -300), *strokes]


def add_tremor(strokes, rng):
    phases = rng.uniform(0, 7, 2)
    return [s + np.pad(2 * np.sin(0.05 * s[:, 2:] + phases), [(0, 0), (0, 1)]) for s in strokes]


def make_rescaler(pixels):
    """Returns a perturbation that scales strokes to a box size of `pixels`."""
    return lambda strokes, rng: [
        s * (pixels / measure_box_size(strokes), pixels / measure_box_size(strokes), 1) for s in strokes
    ]


@pytest.mark.parametrize(
    "perturb",
    [
        round_times_to_100_ms,
        round_times_to_float32,
        insert_delay,
        drop_contact,
        swap_points,
        add_drifting_palm,
        add_tremor,
        make_rescaler(100),
        make_rescaler(400),
    ],
)
def test_gestures_are_recognised_once_despite_device_noise(get_accepted, samples, perturb):
    rng = np.random.default_rng(0)
    single_contact = [sample for sample in samples if count_contacts(sample.strokes) == 1]
    results = [(sample.label, get_accepted(perturb(sample.strokes, rng))) for sample in single_contact]
    assert len(results) > 150
    assert np.mean([labels == [label] for label, labels in results]) > 0.88
    assert np.mean([labels.count(label) > 1 for label, labels in results]) < 0.02


def test_multi_touch_gestures_are_recognised(get_accepted, samples):
    is_correct = [get_accepted(s.strokes) == [s.label] for s in samples if count_contacts(s.strokes) > 1]
    assert len(is_correct) > 100
    assert np.mean(is_correct) > 0.9


@pytest.mark.parametrize("label", ["pinch", "spread"])
def test_a_pinch_with_a_stationary_thumb_is_recognised(get_accepted, label):
    def make_pinch(angle):
        ends = np.exp(1j * angle) * np.array([220, 60])[:: 1 if label == "pinch" else -1]
        return [make_stroke([0, 0], 350), make_stroke(ends, 350)]

    assert np.mean([get_accepted(make_pinch(angle)) == [label] for angle in np.arange(0, 6.28, 0.2)]) > 0.85


def test_a_curved_swipe_is_recognised(get_accepted):
    progress, directions = np.linspace(0, 1, 20), {"right": 1, "down": 1j, "left": -1, "up": -1j}
    is_correct = [
        get_accepted(
            [make_stroke(direction * length * (progress + 1j * curvature * np.sin(np.pi * progress)), 250)]
        )
        == [f"swipe_{name}"]
        for name, direction in directions.items()
        for length in (150, 220, 300)
        for curvature in (-0.1, -0.05, 0.05, 0.1)
    ]
    assert np.mean(is_correct) > 0.85


def test_swipes_with_unknown_finger_counts_or_directions_are_rejected(get_accepted):
    results = [
        get_accepted([make_stroke([spacing * i, spacing * i + direction], 350) for i in range(count)])
        for count, direction in [(2, -170j), (2, 170j), (3, 200j), (3, 200), (4, -200j), (4, -250)]
        for spacing in (50, 60 + 20j, 75 - 15j, 90, 65 + 35j)
    ]
    assert np.mean([labels == [] for labels in results]) > 0.85


def test_a_square_that_begins_like_a_triangle_is_rejected(get_accepted):
    results = [
        get_accepted(
            [
                make_stroke(
                    side * np.roll([0, 1j, 1 + 1j, 1][::orientation], first)[[0, 1, 2, 3, 0]],
                    1400,
                    points=100,
                )
            ]
        )
        for side in (120, 170, 240)
        for first in range(4)
        for orientation in (1, -1)
    ]
    assert np.mean([labels == [] for labels in results]) > 0.8


def test_half_a_gesture_is_not_confirmed(get_accepted, samples):
    halves = [(s.label, extract_prefix(s.strokes, 0.5)) for s in samples if s.label in SHAPES]
    assert len(halves) > 50
    assert np.mean([label in get_accepted(half) for label, half in halves]) < 0.08


@pytest.mark.parametrize("width", [25, 60, 140])
def test_a_gesture_prefix_followed_by_a_scribble_of_any_width_is_rejected(get_accepted, samples, width):
    rng, results = np.random.default_rng(0), []
    for sample in (s for s in samples if s.label in SHAPES):
        *previous, last = extract_prefix(sample.strokes, 0.6)
        direction = np.exp(1j * rng.uniform(0, 7))
        corners = complex(*last[-1, :2]) + direction * (width * (np.arange(12) % 2) + 2j * np.arange(12))
        results.append(
            get_accepted([*previous, np.vstack([last, make_stroke(corners, 1300, last[-1, 2], 120)])])
        )
    assert len(results) > 50
    assert np.mean([labels == [] for labels in results]) > 0.88


@pytest.mark.parametrize("height", [25, 60])
def test_cursive_loops_are_rejected(get_accepted, height):
    rng, results = np.random.default_rng(0), []
    for _ in range(40):
        turn = np.linspace(0, 2 * np.pi, 20)
        letters = [
            letter_height * -0.5j * (1 - np.cos(turn)) + 0.3 * np.sin(turn) + 0.13 * turn
            for letter_height in rng.choice([1, 1, 2], 6)
        ]
        word = np.concatenate([letter + 0.82 * index for index, letter in enumerate(letters)])
        results.append(
            get_accepted([make_stroke(height * (word - rng.uniform(0, 0.4) * word.imag), 1800, points=200)])
        )
    assert np.mean([labels == [] for labels in results]) > 0.85


def test_real_handwriting_has_a_low_false_accept_rate(get_accepted, shared):
    lines = read(shared / "data/ordinary/writing.train.jsonl.gz")[::3]
    minutes = sum(line.strokes[-1][-1, 2] - line.strokes[0][0, 2] for line in lines) / 60_000
    assert sum(len(get_accepted(line.strokes)) for line in lines) / minutes < 0.4


def test_shared_cases_give_their_expected_labels(get_accepted, shared):
    cases = read(shared / "cases/bundled")
    assert [get_accepted(case.strokes) for case in cases] == [
        [case.label] if case.label else [] for case in cases
    ]
