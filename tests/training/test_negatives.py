from itertools import pairwise

import numpy as np
import pytest

from gesture_early.data.geometry import measure_box_size
from gesture_early.data.pointer_events import to_strokes
from gesture_early.data.recording import Gesture, Recording, make_strokes, measure_path_length
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.training.batches.stroke_order import find_order_sensitive_classes
from gesture_early.training.dataset import build_dataset
from gesture_early.training.gesture_statistics import compute_gesture_statistics
from gesture_early.training.negatives.generator import BackgroundGenerator
from gesture_early.training.negatives.gesture_filter import GestureFilter
from gesture_early.training.negatives.near_misses import extract_prefix
from gesture_early.training.negatives.pool import BackgroundPool
from gesture_early.training.stream_config import StreamConfig
from gesture_early.training.validation_split import split_dataset


def make_polylines(*strokes):
    return make_strokes(
        [
            np.concatenate([np.linspace(a, b, 11) for a, b in pairwise(s * 2 if len(s) == 1 else s)])
            for s in strokes
        ]
    )


RIGHT, DOWN_UP = make_polylines([(0, 0), (200, 0)]), make_polylines([(0, 0), (0, 100), (0, 0)])
DATASET = build_dataset(
    [Recording(RIGHT, "right"), Recording(DOWN_UP, "down-up"), Recording(make_polylines([(5, 5)]), "tap")]
)
GESTURE_FILTER = GestureFilter(DATASET.classes, 8.0)


def make_multi_touch(*strokes):
    return [make_strokes([np.linspace(*stroke, 11)])[0] for stroke in strokes]


@pytest.mark.parametrize(
    ("strokes", "expected"),
    [
        (make_multi_touch([(0, 0), (180, 0)], [(0, 60), (180, 60)]), True),
        (make_multi_touch([(0, 0), (0, -180)], [(60, 0), (60, -180)]), False),
        (make_multi_touch([(0, 0), (0, -180)], [(60, 0), (60, -180)], [(120, 0), (120, -180)]), True),
        (make_multi_touch([(0, 0), (0, 0)], [(-130, 150), (-40, 45)]), True),
        (make_polylines([(0, 0), (0, 150), (150, 150), (150, 0), (0, 0)]), False),
    ],
)
def test_filter_distinguishes_finger_count_direction_pinch_and_shape(strokes, expected):
    gesture_filter = GestureFilter(build_dataset(generate_builtin_samples()).classes, 6.0)
    assert gesture_filter.matches_gesture(strokes, "whole") == expected


@pytest.mark.parametrize(
    ("strokes", "expected_modes"),
    [
        (make_polylines([(0, 0), (150, 15)]), {"whole", "start", "anywhere"}),
        (make_polylines([(0, 0), (200, 0), (200, -200)]), {"start", "anywhere"}),
        (make_polylines([(0, 200), (0, 0), (200, 0)]), {"anywhere"}),
        (make_polylines([(200, 0), (0, 0)]), set()),
        (make_polylines([(0, 0), (30, 0)]), set()),
        (make_polylines([(70, 70)]), {"whole", "start", "anywhere"}),
    ],
)
def test_match_requires_shape_direction_and_size_in_each_mode(strokes, expected_modes):
    assert {
        match_mode
        for match_mode in ("whole", "start", "anywhere")
        if GESTURE_FILTER.matches_gesture(strokes, match_mode)
    } == expected_modes


def make_generator(dataset, synthesises=True):
    statistics = compute_gesture_statistics(dataset, 8.0)
    config = StreamConfig(None, None, "lifted", synthesises, statistics, GESTURE_FILTER, None, 12, 160)
    return BackgroundGenerator(dataset, config)


def test_synthetic_background_excludes_user_swipe_and_tap():
    generator, straight_angles = make_generator(DATASET), []
    for seed in range(1500):
        (stroke, *others) = to_strokes(generator.generate_clip([seed]).clip.events)
        if not others and measure_box_size([stroke]) < 12 and np.ptp(stroke[:, 2]) > 350:
            continue  # a long press, not a tap
        chord = complex(*(stroke[-1, :2] - stroke[0, :2]))
        assert others or measure_path_length(stroke) > 8
        if not others and 120 < abs(chord) < 400 and abs(chord) > 0.97 * measure_path_length(stroke):
            straight_angles.append(abs(np.angle(chord, deg=True)))
    assert len(straight_angles) > 10
    assert min(straight_angles) > 15


def test_gesture_matches_are_filtered_from_stream_gaps_but_not_explicit_background():
    def add_timestamps(strokes, start):
        return np.column_stack([strokes[0][:, :2], start + 10 * np.arange(len(strokes[0]))])

    def measure_swipe_fraction(dataset):
        generator = make_generator(dataset, synthesises=False)
        clips = [to_strokes(generator.generate_clip([seed]).clip.events) for seed in range(300)]
        return np.mean([GESTURE_FILTER.matches_gesture(strokes, "start") for strokes in clips])

    unlabelled, other = (
        add_timestamps(RIGHT, 0),
        add_timestamps(make_polylines([(0, 0), (-100, -100), (-200, 0)]), 2000),
    )
    strokes = make_strokes([unlabelled, add_timestamps(RIGHT, 1000), other])
    stream = Recording(strokes, gestures=(Gesture("right", 1000, 1100),), source="session")
    declared = [Recording(make_strokes([stroke]), source="background") for stroke in (unlabelled, other)]
    with_stream = build_dataset([*DATASET.samples, stream])
    assert measure_swipe_fraction(with_stream) == 0
    assert measure_swipe_fraction(split_dataset(with_stream, 0.2, seed=0).train) == 0
    assert measure_swipe_fraction(build_dataset(DATASET.samples, declared)) > 0.03


def test_pool_retains_highest_scoring_clips():
    pool = BackgroundPool()
    pool.start_round((0, 0), 8)
    pool.update_scores(np.array([5, 2, 7, 1, 2, -1]), np.array([0.9, 0.1, 0.7, 0.6, 0.8, 1.0]))
    pool.start_round((0, 1), 8)
    assert pool.seeds[:, 1:].tolist() == [[0, 5], [0, 2], [0, 7], [0, 1], *([1, index] for index in range(4))]


def test_writing_and_small_copies_are_sized_by_the_gestures():
    dataset = build_dataset([Recording(RIGHT, "right"), Recording(DOWN_UP, "down-up")])
    generator = make_generator(dataset)
    lines, copies = (
        [generator.generate_clip([i], kind).clip.events for i in range(100)]
        for kind in ("writing", "small_copy")
    )
    assert 30 < np.median([np.ptp(line[:, 1]) for line in lines]) < 100
    assert np.median([np.ptp(line[:, 0]) / np.ptp(line[:, 1]) for line in lines]) > 1.3
    assert np.percentile([measure_box_size([copy]) for copy in copies], 95) < 0.45 * 200


def test_prefix_length_is_measured_across_strokes():
    prefix = extract_prefix(make_polylines([(0, 0), (100, 0)], [(0, 50), (300, 50)]), 0.4)
    assert list(map(measure_path_length, prefix)) == pytest.approx([100, 60])


def test_classes_that_differ_only_in_direction_are_order_sensitive():
    shapes = [
        make_polylines([(0, 0), (99, 0)], [(0, 40), (99, 40)]),
        make_polylines([(99, 2), (0, 0)], [(99, 40), (0, 41)]),
        make_polylines([(0, 0), (99, 99)], [(99, 0), (0, 99)]),
    ]
    classes = [[Recording(strokes, label)] for strokes, label in zip(shapes, "abc", strict=True)]
    assert find_order_sensitive_classes(classes) == {"a", "b"}
