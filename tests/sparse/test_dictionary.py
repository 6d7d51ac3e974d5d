import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording
from gesture_early.errors import InputError
from gesture_early.sparse import Coding, Dictionary, fit_dictionary


def predict_labels(dictionary, samples):
    return [prediction.label for prediction in dictionary.classify_all([s.strokes for s in samples])]


def make_line(start, end, start_ms=0, end_ms=200, point_count=20):
    return np.linspace([*start, start_ms], [*end, end_ms], point_count)


@pytest.mark.parametrize("solver", ["omp", "lars"])
@pytest.mark.parametrize(
    ("shortlist", "positive", "sparsity"), [(48, True, 11), (4, True, 2), (0, False, 200)]
)
def test_one_sample_per_class_classifies_correctly(make_samples, solver, shortlist, positive, sparsity):
    dictionary = Dictionary(coding=Coding(solver, sparsity, shortlist, positive))
    for sample in make_samples(1):
        dictionary.add(sample.label, sample.strokes)
    test = make_samples(6, seed=1)
    assert predict_labels(dictionary, test) == [sample.label for sample in test]


def test_candidates_are_ranked_and_a_batch_agrees_with_single_samples(make_samples):
    dictionary, samples = (
        fit_dictionary(make_samples(2)),
        [sample.strokes for sample in make_samples(2, seed=1)],
    )
    for strokes, batched in zip(samples, dictionary.classify_all(samples, n_best=9), strict=True):
        unbatched = dictionary.classify(strokes)
        assert (unbatched.label, unbatched.fit) == (batched.label, pytest.approx(batched.fit, abs=1e-3))
        assert len(unbatched.candidates) == 3
        assert sorted(c.label for c in batched.candidates) == sorted(dictionary.labels)
        residuals = [candidate.residual for candidate in batched.candidates]
        assert residuals == sorted(residuals)
        assert 0.9 < sum(candidate.confidence for candidate in batched.candidates) <= 1 + 1e-9


@pytest.mark.parametrize("labels", [("check",), ("check", "zed", "clockwise")])
def test_outliers_are_rejected_even_with_one_class(make_samples, outliers, labels):
    dictionary = fit_dictionary(make_samples(2, labels=labels))
    assert sum(prediction.rejected for prediction in dictionary.classify_all(outliers)) >= 38
    assert not any(dictionary.classify(sample.strokes).rejected for sample in make_samples(5, 1, labels))
    backwards = make_samples(1, labels=["check"])[0].strokes[0][::-1, :2]
    assert dictionary.classify([backwards]).rejected
    assert dictionary.classify([]).rejected


@given(st.integers(-20, 20), st.floats(-1e3, 1e3))
def test_vectors_are_invariant_to_scale_and_translation(make_samples, power, shift):
    strokes = make_samples(1, labels=["cross"])[0].strokes
    moved = tuple(
        (stroke + np.array([shift, -shift, 0])) * [10.0**power, 10.0**power, 1] for stroke in strokes
    )
    original, changed = Dictionary().compute_vectors([strokes, moved])
    assert original @ changed > 0.9999


point = st.tuples(*[st.sampled_from([0.0, 1.0, 1e-30, -1e30, 1e30, 7.5])] * 2, st.integers(0, 3))


@given(st.lists(st.lists(point, min_size=1, max_size=4), min_size=1, max_size=4), st.booleans())
@pytest.mark.filterwarnings("error")
def test_any_ink_matches_itself(strokes, as_word):
    dictionary = Dictionary("word" if as_word else "character")
    dictionary.add("it", strokes)
    assert dictionary.classify(strokes).fit == pytest.approx(1, abs=1e-3)


def test_one_dimensional_ink_distinguishes_opposite_directions(shared):
    samples = read_recordings([shared / "cases" / "flat.jsonl"])
    for first in range(3):
        dictionary = fit_dictionary(samples[first::3])
        assert predict_labels(dictionary, samples) == [sample.label for sample in samples]
        assert not any(dictionary.classify(sample.strokes).rejected for sample in samples)


def test_multi_touch_is_invariant_to_finger_order_and_dropouts():
    dictionary = Dictionary()
    for count in (1, 2, 3):
        dictionary.add(f"swipe {count}", [make_line((0, 30 * k), (200, 30 * k)) for k in range(count)])
    dictionary.add("two lines", [make_line((0, 0), (200, 0)), make_line((0, 30), (200, 30), 300, 500)])
    dictionary.add("pinch", [make_line((0, 0), (80, 0)), make_line((200, 0), (120, 0))])
    dictionary.add("spread", [make_line((80, 0), (0, 0)), make_line((120, 0), (200, 0))])
    expected = {
        "swipe 2": [make_line((0, 50), (300, 60), 10), make_line((5, 0), (300, 5))],
        "swipe 3": [
            make_line((0, 0), (200, 0)),
            make_line((0, 40), (80, 40), 0, 80),
            make_line((0, 80), (200, 80)),
            make_line((110, 40), (200, 40), 110, 200),
        ],
        "two lines": [make_line((0, 0), (200, 0)), make_line((0, 30), (200, 30), 195, 400)],
        "pinch": [make_line((300, 20), (170, 5)), make_line((0, -10), (120, 0))],
        "spread": [make_line((170, 5), (300, 20)), make_line((120, 0), (0, -10))],
    }
    for label, strokes in expected.items():
        prediction = dictionary.classify(strokes)
        assert (prediction.label, prediction.rejected) == (label, False)


def test_strokes_with_zero_timestamps_are_sequential(make_samples):
    strokes = make_samples(1, labels=["cross"])[0].strokes
    timed, untimed = Dictionary().compute_vectors([strokes, tuple(stroke * [1, 1, 0] for stroke in strokes)])
    np.testing.assert_allclose(timed, untimed, atol=1e-5)


@pytest.mark.parametrize("taps_first", [True, False])
def test_tap_jitter_is_not_classified_as_a_shape(taps_first, tmp_path):
    samples = [
        ("tap", [[[50, 50, 0], [50, 51, 30], [49, 52, 60]]]),
        ("double tap", [[[50, 50, 0], [51, 50, 40]], [[52, 51, 150]]]),
        ("two fingers", [[[50, 50, 0], [50, 51, 60]], [[120, 60, 5], [121, 60, 60]]]),
        ("right", [make_line((0, 0), (200, 0))]),
    ]
    dictionary = Dictionary()
    for label, strokes in samples if taps_first else samples[::-1]:
        dictionary.add(label, strokes)
    dictionary.save(tmp_path / "taps")
    for label, strokes in [
        ("tap", [make_line((9, 9), (12, 9), point_count=3)]),
        ("tap", [[[3, 3]]]),
        ("double tap", [[[0, 0]], [[0, 3], [-1, 3]]]),
        ("two fingers", [[[0, 0, 0]], [[10, 90, 0]]]),
        ("right", [make_line((0, 0), (60, 0))]),
    ]:
        prediction = Dictionary.load(tmp_path / "taps").classify(strokes)
        assert (prediction.label, prediction.rejected) == (label, False)


def make_stationary_stroke(rng, duration_ms, start_ms=0, position=None):
    """A stationary contact with Gaussian sensor jitter."""
    times = start_ms + np.arange(0, duration_ms, 20)
    position = rng.uniform(100, 600, 2) if position is None else position
    return np.column_stack([rng.normal(position, 0.7, (len(times), 2)), times])


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize("with_swipes", [False, True])
def test_taps_and_long_presses_are_distinguished(count, with_swipes, tmp_path):
    rng = np.random.default_rng(0)

    def generate_samples(count):
        for _ in range(count):
            first = make_stationary_stroke(rng, rng.uniform(50, 150))
            yield Recording((first,), "tap")
            yield Recording((first, make_stationary_stroke(rng, 80, 250, first[0, :2] + 5)), "double tap")
            yield Recording((make_stationary_stroke(rng, rng.uniform(550, 2000)),), "long press")
            if with_swipes:
                yield Recording((make_line((0, 0), (200, 0)),), "right")

    fit_dictionary(list(generate_samples(count))).save(tmp_path / "d")
    dictionary, test = Dictionary.load(tmp_path / "d"), list(generate_samples(10))
    assert [(p.label, p.rejected) for p in dictionary.classify_all(test)] == [(s.label, False) for s in test]
    assert dictionary.classify([make_line((300, 300), (300, 400))]).rejected


def test_an_outlier_tap_does_not_affect_its_class(make_samples):
    dictionary = Dictionary()
    dictionary.add("zed", [make_stationary_stroke(np.random.default_rng(0), 80)])
    for sample in make_samples(1, labels=("zed", "check")):
        dictionary.add(sample.label, sample)
    prediction = dictionary.classify(make_samples(1, seed=1, labels=["zed"])[0])
    assert (prediction.label, prediction.rejected) == ("zed", False)


def test_lexicon_is_equivalent_to_a_dictionary_of_its_classes(make_samples):
    lexicon, test = ["cross", "check"], make_samples(1, seed=1)
    full, subset = Dictionary(), Dictionary()
    for sample in make_samples(1):
        full.add(sample.label, sample)
        if sample.label in lexicon:
            subset.add(sample.label, sample)
    before = full.classify_all(test)
    assert [full.classify(sample, lexicon=lexicon) for sample in test] == list(map(subset.classify, test))
    assert full.classify_all(test) == before
    with pytest.raises(InputError, match="only labels of the dictionary, got 'tick'"):
        full.classify(test[0], lexicon=["check", "tick"])


def test_a_shape_in_smaller_units_is_not_a_tap(make_samples):
    dictionary = fit_dictionary(make_samples(1))
    dictionary.add("up", [make_line((0, 1), (0, 0))])
    dictionary.add("left", [make_line((1, 0), (0, 0))])
    assert dictionary.classify([make_line((1, 0), (0, 0))]).label == "left"


@pytest.mark.parametrize(("label", "strokes"), [("a", []), ("", [[[0, 0]]]), ("a", [[[0, np.nan]]])])
def test_invalid_sample_raises_and_leaves_dictionary_empty(label, strokes):
    dictionary = Dictionary()
    with pytest.raises(ValueError, match=r"at least 1 stroke, got 0|label must be|finite"):
        dictionary.add(label, strokes)
    assert dictionary.labels == ()
    with pytest.raises(InputError, match="empty"):
        dictionary.classify([[[0, 0]]])


def test_learning_and_classifying_import_no_heavy_library():
    script = (
        "import sys; from gesture_early.sparse import Dictionary; d = Dictionary();"
        "d.add('a', [[[0, 0], [9, 9]]]); d.classify([[[0, 0], [5, 4]]]);"
        "print({'sklearn', 'scipy', 'numba', 'matplotlib', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
