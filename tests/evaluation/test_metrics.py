"""Hand-computed cases, measured in frames numbered from 0."""

import pytest

from gesture_early.data.recording import Gesture
from gesture_early.evaluation.metrics import DetectionCounts, count_matches, match_stream

GROUND_TRUTH = [Gesture("a", 0, 9), Gesture("b", 10, 29)]


def score_stream(detections, ground_truth, *options, **keywords):
    return count_matches(match_stream(detections, ground_truth, *options, **keywords), len(ground_truth))


def count_frames(start, end):
    return end - start + 1


def score_detections(*detections, **options):
    return score_stream(
        [Gesture(*detection) for detection in detections], GROUND_TRUTH, count_frames, **options
    )


def test_earliness_counts_the_frame_of_the_detection():
    counts = score_detections(("a", 3, 9), ("b", 13, 29))
    assert (counts.true, counts.false, counts.f_measure) == (2, 0, 100)
    assert counts.ndtod == pytest.approx((4 / 10 + 4 / 20) / 2 * 100)


def test_duplicate_and_unmatched_detections_are_false():
    counts = score_detections(("a", 3, 4), ("a", 6, 9), ("b", 30, 35))
    assert (counts.precision, counts.recall, counts.f_measure) == pytest.approx((100 / 3, 50, 40))


@pytest.mark.parametrize(("can_correct", "true", "ndtod"), [(False, 0, None), (True, 1, 60)])
def test_wrong_label_consumes_the_gesture_unless_can_correct(can_correct, true, ndtod):
    counts = score_detections(("b", 1, 2), ("a", 5, 9), can_correct=can_correct)
    assert (counts.true, counts.false, counts.ndtod) == (true, 2 - true, ndtod)


@pytest.mark.parametrize(("end", "true"), [(24, 0), (25, 1), (38, 1), (39, 0)])
def test_the_overlap_counts_from_the_detection_and_must_be_above_delta(end, true):
    # From frame 20: 5 of 10, 6 of 10, 10 of 19 and 10 of 20.
    assert score_detections(("b", 20, end), delta=0.5).true == true


def test_a_detection_that_spans_two_gestures_belongs_to_the_one_it_overlaps_more():
    assert score_detections(("a", 8, 12)).true == 1  # 2/5 against 3/22
    assert score_detections(("b", 8, 29)) == DetectionCounts(
        1, 0, 2, 0.0
    )  # 2/22 against 20/22, and starts before its gesture


def test_score_is_independent_of_input_order():
    detections = [Gesture("b", 15, 29), Gesture("a", 5, 9), Gesture("b", 1, 2)]
    assert score_stream(detections, GROUND_TRUTH[::-1], count_frames) == DetectionCounts(1, 2, 2, 0.3)


def test_detection_counts_are_additive():
    assert DetectionCounts() + DetectionCounts(1, 2, 3, 0.5) + DetectionCounts(
        1, 0, 1, 0.25
    ) == DetectionCounts(2, 2, 4, 0.75)
    assert (DetectionCounts().f_measure, DetectionCounts().ndtod) == (0, None)


def test_measure_call_count_is_linear_in_stream_length():
    calls = []
    ground_truth = [Gesture("a", 10 * index, 10 * index + 9) for index in range(2000)]
    counts = score_stream(
        ground_truth, ground_truth, lambda start, end: calls.append(start) or count_frames(start, end)
    )
    assert counts.true == 2000
    assert len(calls) <= 5 * 2000
