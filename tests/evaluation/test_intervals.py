import numpy as np
import pytest

from gesture_early.evaluation.intervals import Bootstrap, compute_poisson_interval, compute_wilson_interval


def test_intervals_match_tabulated_values():
    assert compute_wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert compute_poisson_interval(0) == pytest.approx((0, 3.689), abs=0.03)
    assert compute_poisson_interval(10) == pytest.approx((4.795, 18.39), abs=0.01)


def test_zero_errors_give_the_wilson_interval():
    estimate = Bootstrap([{"hits": 1, "trials": 1}] * 10, [None] * 10).estimate_proportion("hits", "trials")
    assert estimate.interval == pytest.approx((72.25, 100), abs=0.01)


def test_errors_clustered_by_writer_widen_the_interval():
    counts = [{"hits": index >= 40, "trials": 1} for index in range(200)]
    by_writer = Bootstrap(counts, [str(index // 20) for index in range(200)])
    by_recording = Bootstrap(counts, [None] * 200)
    assert (by_writer.unit, by_recording.unit) == ("writers", "recordings")
    assert np.ptp(by_writer.estimate_proportion("hits", "trials").interval) > 3 * np.ptp(
        by_recording.estimate_proportion("hits", "trials").interval
    )


def test_mean_interval_matches_normal_approximation_and_is_none_for_one_recording():
    values = np.random.default_rng(0).uniform(size=400)
    estimate = Bootstrap([{"sum": value, "count": 1} for value in values], [None] * 400).estimate_mean(
        "sum", "count"
    )
    margin = 196 * values.std() / 20
    assert estimate.interval == pytest.approx((estimate.value - margin, estimate.value + margin), abs=0.4)
    assert Bootstrap([{"sum": 1, "count": 4}], [None]).estimate_mean("sum", "count") == (25, None)
