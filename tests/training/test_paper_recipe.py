import numpy as np
import pytest

pytest.importorskip("tensorflow")

from gesture_early.data.pointer_events import PHASE, POINTER, X, Y, to_events
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.runtime.manifest import OperatingPoint
from gesture_early.runtime.samplers.image_sampler import make_image_sampler
from gesture_early.training.calibration import calibrate
from gesture_early.training.config import TrainingOptions
from gesture_early.training.dataset import build_dataset
from gesture_early.training.recipes.paper import make_paper_recipe


def build_recipe(join, passes=1, **overrides):
    """Returns the recipe for gestures that traverse a line of length 100 `passes` times."""
    line = np.array([[100 * (index % 2), 0] for index in range(passes + 1)])
    samples = [Recording(make_strokes([line]), "across"), Recording(make_strokes([line[:, ::-1]]), "down")]
    return make_paper_recipe(build_dataset(samples), TrainingOptions("paper", join, overrides=overrides))


@pytest.mark.parametrize(
    ("join", "expected"), [("unbroken", (4.4, 2, 0.3)), ("lifted", (1.5, 0, 0.7)), ("both", (1.5, 0, 0.7))]
)
def test_the_strategy_follows_the_join(join, expected):
    manifest = build_recipe(join).manifest
    settings = manifest.settings
    assert (settings["step_pixels"], settings["window"], settings["coverage"]) == expected
    assert 100 * settings["step_pixels"] / manifest.step_length == pytest.approx(settings["gesture_pixels"])


def test_theta_grows_to_fit_receptive_field_unless_overridden():
    assert build_recipe("lifted", passes=10).manifest.step_length == pytest.approx(1000 / 63)
    assert build_recipe("lifted", passes=10, step_pixels="1.2").manifest.step_length == pytest.approx(5)


def test_training_images_match_runtime_images():
    rng = np.random.default_rng(0)
    strokes = [
        np.column_stack([rng.normal(0, 15, (60, 2)).cumsum(axis=0), start + np.arange(60)])
        for start in (0, 20, 100, 200)
    ]
    events, recipe = to_events(strokes), build_recipe("lifted")
    sampler = make_image_sampler(recipe.manifest.step_length, recipe.manifest.settings)
    expected = [
        sampler.steps[: sampler.feed(int(e[PHASE]), e[POINTER], e[X], e[Y], 0.0)].copy() for e in events
    ]
    steps, event_rows = recipe.sample_steps(events)
    assert len(steps) > 600
    np.testing.assert_array_equal(steps, np.concatenate(expected))
    np.testing.assert_array_equal(event_rows, np.repeat(np.arange(len(events)), list(map(len, expected))))


def test_learning_rate_decay_follows_overridden_schedule():
    recipe = build_recipe("lifted", learning_rate="0.02", frames="63000", sequence_steps="63")
    optimizer = recipe.make_optimizer(recipe.schedule)
    optimizer.iterations.assign(150)  # of 200
    assert not recipe.after_round(optimizer, [2.0, 1.0])
    assert float(optimizer.learning_rate) == pytest.approx(0.01)


def test_gamma_maximizes_f_regardless_of_latency_even_near_1():
    recipe = build_recipe("lifted")
    curve = [
        OperatingPoint(0, 1 / (1 + np.exp(-log_odds)), 70 - abs(log_odds - 11), 40 + 3 * log_odds, 0)
        for log_odds in recipe.threshold_log_odds
    ]
    assert 1 - calibrate(recipe.manifest, curve, None, False).threshold == pytest.approx(
        np.exp(-11), rel=1e-3
    )
    assert np.all(np.diff(np.float32([*(point.threshold for point in curve), 1])) > 0)
