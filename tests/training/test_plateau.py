from types import SimpleNamespace

import pytest

from gesture_early.training.recipes.plateau import PlateauRule


def apply_rule(losses, updates_done=10):
    """Returns (next learning rate, whether to stop), for an initial learning rate of 1."""
    optimizer = SimpleNamespace(iterations=updates_done, learning_rate=None)
    should_stop = PlateauRule(1.0, max_updates=100)(optimizer, losses)
    return optimizer.learning_rate, should_stop


@pytest.mark.parametrize(
    ("losses", "rate"),
    [([3], 1), ([3, 2, 1], 1), ([3, 2, 1.999], 0.5), ([3, 2, 2.5, 2.2], 0.25), ([3, 2, 2.5, 1], 0.5)],
)
def test_learning_rate_halves_for_each_round_without_improvement(losses, rate):
    assert apply_rule(losses) == (rate, False)


def test_training_stops_after_four_stalls():
    assert [apply_rule([2] * rounds)[1] for rounds in (4, 5)] == [False, True]


def test_learning_rate_decays_to_zero_at_last_update():
    assert [apply_rule([3, 2], done)[0] for done in (50, 75, 95)] == pytest.approx([1, 0.5, 0.1])
