from dataclasses import replace

import numpy as np
import pytest

from gesture_early.data.pointer_events import DOWN, UP
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.errors import InputError
from gesture_early.models.targets import AGE, CLASS, FINAL_CLASS, IGNORED, IS_IDLE, REMAINING, SCRIBBLE
from gesture_early.training.batches.augmentation import Augmentation
from gesture_early.training.batches.generator import StreamGenerator
from gesture_early.training.batches.labelling import label_steps
from gesture_early.training.batches.segments import Segment
from gesture_early.training.config import TrainingOptions
from gesture_early.training.dataset import build_dataset
from gesture_early.training.recipes.fast import choose_step_length
from gesture_early.training.trainer import make_recipe, make_stream_config

POOL_SEEDS = np.array([(0, 0, index) for index in range(20)])


@pytest.fixture(scope="module")
def dataset():
    return build_dataset(generate_builtin_samples())


def make_generator(dataset, join, augmentation=None, synthesises=False):
    options = TrainingOptions(join=join, synthesises=synthesises)
    config = make_stream_config(dataset, make_recipe(dataset, options), options)
    return StreamGenerator(dataset, replace(config, augmentation=augmentation or config.augmentation))


def make_dataset(**strokes_by_label):
    return build_dataset([Recording(make_strokes(ink), label) for label, ink in strokes_by_label.items()])


def test_targets_match_hand_computed_values():
    # Gesture 0 is chained to gesture 1, which is aborted and followed by an idle step; then background.
    segments = [
        Segment(None, 0, 0),
        Segment(None, 1, 2, completion=0.5),
        Segment(None, 2, 2, is_scribble=True),
    ]
    segment_ids = np.array([0, 0, 0, 1, 1, 1, 1, 2, 2])
    targets = label_steps(
        segment_ids, np.arange(9) == 5, np.arange(9) == 6, segments, background_class=2, final_class_steps=12
    )
    assert targets[:, CLASS].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert targets[:, AGE].tolist() == [1, 2, 3, 1, 2, 3, 4, 1, 2]
    assert targets[:, REMAINING].tolist() == [2, 1, 0, 5, 4, 3, 0, 1, 0]
    assert targets[:, FINAL_CLASS].tolist() == [2, 2, 2, 0, 0, 2, 2, 2, 2]
    assert targets[:, SCRIBBLE].tolist() == [0] * 7 + [1, 1]
    assert targets[:, IS_IDLE].tolist() == [0] * 6 + [1, 0, 0]


def test_batches_are_full_and_determined_by_seed(dataset):
    generator = make_generator(dataset, "both", synthesises=True)
    first, same, other = (
        generator.generate_mixed(8, POOL_SEEDS, np.random.default_rng(seed)) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first.steps, same.steps)
    assert not np.array_equal(first.steps, other.steps)
    assert (first.targets[..., CLASS] == IGNORED).mean() < 0.02


def test_lifted_gestures_span_pointer_down_to_pointer_up(dataset):
    batch = make_generator(dataset, "lifted", Augmentation()).generate_mixed(
        8, POOL_SEEDS, np.random.default_rng(0)
    )
    assert batch.steps[batch.targets[..., AGE] == 1][:, DOWN].all()
    assert batch.steps[batch.targets[..., REMAINING] == 0][:, UP].all()


@pytest.mark.parametrize(("join", "always_pointer_down"), [("both", True), ("unbroken", False)])
def test_swipes_with_background_start_with_pointer_down_unless_unbroken(dataset, join, always_pointer_down):
    batch = make_generator(dataset, join, Augmentation(), synthesises=True).generate_mixed(
        64, POOL_SEEDS, np.random.default_rng(0)
    )

    def get_down_flags(*labels):
        has_label = np.isin(batch.targets[..., CLASS], list(map(dataset.labels.index, labels)))
        return batch.steps[has_label & (batch.targets[..., AGE] == 1)][:, DOWN]

    swipes = get_down_flags("swipe_left", "swipe_right", "swipe_up", "swipe_down")
    assert len(swipes) > 20
    assert swipes.all() == always_pointer_down
    assert not get_down_flags("circle", "triangle", "star", "heart").all()


def test_step_length_covers_tenfold_length_range_and_ignores_taps():
    def compute_step_length(turns):
        def make_zigzag(length):
            return [[[length / turns * (leg % 2), leg, 100 * leg] for leg in range(turns + 1)]]

        strokes_by_label = {str(length): make_zigzag(length) for length in (100, 900, 950, 1000)}
        return choose_step_length(make_dataset(tap=[[[0, 0], [0.5, 0]]], **strokes_by_label), 24)[0]

    assert 100 / compute_step_length(1) == pytest.approx(8, rel=0.02)
    assert 1000 / compute_step_length(4) == pytest.approx(120, rel=0.05)


@pytest.mark.parametrize("unit", [1, 1e-3])
def test_step_length_exceeds_jitter_for_tap_only_dataset(unit):
    tap = np.array([[200, 300, 0], [202, 301, 30], [200.5, 299, 60]]) * (unit, unit, 1)
    step_length, _ = choose_step_length(make_dataset(one=[tap], two=[tap, tap + np.array([0, 0, 200])]), 32)
    assert 4 * unit < step_length < 30 * unit


def test_long_press_pointer_up_after_idle_is_background():
    targets = label_steps(
        np.zeros(3, int), np.arange(3) == 2, np.arange(3) == 1, [Segment(None, 0, 0)], 2, 12
    )
    assert targets[:, CLASS].tolist() == [0, 0, 2]
    assert targets[1:, FINAL_CLASS].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("widht", "8", "settings are .*width"),
        ("width", "wide", "a non-negative value like"),
        ("frames", "-1", "negative"),
        ("width", "0", "from 1"),
        ("batch_size", "0", "batch_size must be 1 or more, got 0"),
    ],
)
def test_invalid_setting_raises_input_error(dataset, name, text, message):
    with pytest.raises(InputError, match=message):
        make_recipe(dataset, TrainingOptions(overrides={name: text}))


def test_taps_are_never_chained_and_two_point_lines_never_aborted():
    strokes_by_label = {
        "tap": [[5, 5, 0], [5.5, 5, 80]],
        "left": [[0, 0, 0], [-99, 0, 80]],
        "up": [[0, 0, 0], [0, -99, 80]],
    }
    dataset = build_dataset(
        [Recording(make_strokes([ink]), label) for label, ink in strokes_by_label.items()]
    )
    batch = make_generator(dataset, "unbroken", Augmentation(broken_off_share=0.3), True).generate_mixed(
        8, POOL_SEEDS, np.random.default_rng(0)
    )
    is_tap = batch.targets[..., CLASS] == dataset.labels.index("tap")
    assert batch.steps[is_tap & (batch.targets[..., AGE] == 1)][:, DOWN].all()
    assert (batch.targets[is_tap & (batch.targets[..., AGE] == 1)][:, REMAINING] == 1).all()
    is_line = np.isin(batch.targets[..., CLASS], [dataset.labels.index(name) for name in ("left", "up")])
    assert (batch.targets[is_line][:, [AGE, REMAINING]].sum(axis=1) > 28).all()
