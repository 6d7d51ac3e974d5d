import math

import pytest
import tensorflow as tf

from gesture_early.models.fast.network import FastSettings, compute_step_weights
from gesture_early.models.fast.stopping import compute_expected_gain
from gesture_early.models.losses import LossSettings, compute_ctc_loss, compute_paper_losses
from gesture_early.models.targets import CLASS, IGNORED, IS_IDLE, TARGET_SIZE


def make_targets(*segments, padding=0):
    """Returns targets, (1, time, TARGET_SIZE), for (class, step count) segments."""
    rows = [[label, age, size - age, 0, 0, 0, 100] for label, size in segments for age in range(1, size + 1)]
    return tf.constant([rows + [[IGNORED] * TARGET_SIZE] * padding])


def test_the_per_step_terms_follow_the_papers_equations():
    # Three equal logits give a cross-entropy of ln 3, and a zero logit accepts half.
    heads = {
        "classes": tf.zeros((1, 6, 3)),
        "auxiliary": tf.zeros((1, 6, 3)),
        "confidence": tf.zeros((1, 6, 1)),
    }
    terms = compute_paper_losses(heads, make_targets((0, 2), (1, 2), padding=2), LossSettings())
    assert float(terms["selective"]) == pytest.approx(0.5 * (0.5 * math.log(3) + 32 * 0.2**2))
    assert float(terms["auxiliary"]) == pytest.approx(0.5 * math.log(3))


def test_balanced_weights_are_independent_of_length_and_higher_at_idle_steps():
    targets = make_targets((0, 10), (1, 100), (2, 5)).numpy()
    targets[0, -1, IS_IDLE] = 1
    settings = FastSettings(length_balance=1.0, pause_weight=3.0)
    weights = compute_step_weights(targets, targets[..., CLASS] < 2, settings)[0].numpy()
    assert [weights[:10].sum(), weights[10:110].sum()] == pytest.approx([55, 55])
    assert weights[110:].tolist() == [1, 1, 1, 1, 4]


@pytest.mark.parametrize("fixed_shapes", [False, True])
@pytest.mark.parametrize(
    ("segments", "paths"),
    [
        ([(0, 2)], 3),  # aa, a-, -a
        ([(0, 2), (0, 2)], 5),  # a-a-, -a-a, a--a, aa-a, a-aa
        ([(2, 1), (1, 2)], 6),  # no gesture, then b: any one run of b
    ],
)
def test_ctc_counts_the_paths_and_ignores_padding(segments, paths, fixed_shapes):
    targets = make_targets(*segments, padding=3)
    steps = targets.shape[1]
    loss = compute_ctc_loss(tf.zeros((1, steps, 3)), tf.zeros((1, steps, 1)), targets, fixed_shapes)
    assert float(loss) == pytest.approx(-math.log(paths / 3 ** (steps - 3)), rel=1e-4)


def test_gain_counts_the_first_commit_of_each_segment_and_penalizes_latency():
    never, half, always = -30.0, 0.0, 30.0
    commit_logits = tf.constant([[half, never, always, always, never, always]])
    is_correct = tf.constant([[0.0, 1.0, 1.0, 1.0, 1.0, 1.0]])
    gain = compute_expected_gain(commit_logits, is_correct, make_targets((0, 4), (1, 2)), latency_weight=0.4)
    first, second = 0.5 * -0.5 + 0.5 * (0.5 - 0.4 * 0.25), 0.5 - 0.4 * 0.5
    assert float(gain) == pytest.approx((first + second) / 2, abs=1e-5)
