from dataclasses import asdict

import numpy as np
import pytest

from gesture_early.data.pointer_events import CANCEL, DOWN, IDLE, MOVE, UP
from gesture_early.errors import InputError
from gesture_early.runtime.layout import HEADER_SIZE
from gesture_early.runtime.samplers.image_sampler import (
    FINGER_CHANNEL,
    INK_CHANNEL,
    MAX_MOVES_PER_EVENT,
    ImageSettings,
    make_image_sampler,
)


def sample_images(events, window=0):
    """Returns each step's phase and image. One input unit is one pixel, and θ is 4."""
    sampler = make_image_sampler(4.0, asdict(ImageSettings(step_pixels=4.0, window=window)))
    steps = np.concatenate([sampler.steps[: sampler.feed(*event, 0.0)].copy() for event in events])
    return steps[:, :HEADER_SIZE].argmax(axis=1).tolist(), steps[:, HEADER_SIZE:].reshape(-1, 40, 40, 2)


def list_pixels(image, channel=INK_CHANNEL):
    return [(x, y) for y, x in np.argwhere(image[..., channel]).tolist()]


def test_ink_accumulates_until_pointer_up_gives_a_black_frame():
    kinds, images = sample_images(
        [(DOWN, 0, 500, 500), (UP, 0, 512, 500), (DOWN, 0, 500, 505), (MOVE, 0, 500, 509)]
    )
    assert kinds == [MOVE, MOVE, MOVE, UP, MOVE]
    assert list_pixels(images[2]) == [(x, 20) for x in range(20, 33)]
    assert list_pixels(images[2], FINGER_CHANNEL) == [(32, 20)]
    assert not images[3].any()
    assert list_pixels(images[4]) == [(20, y) for y in range(25, 30)]


def test_the_window_holds_the_last_steps_only():
    _, images = sample_images([(DOWN, 0, 0, 0), (MOVE, 0, 16, 0)], window=2)
    assert list_pixels(images[3]) == [(x, 20) for x in range(29, 37)]


def test_viewport_shifts_with_its_ink_at_the_border():
    _, images = sample_images([(DOWN, 0, 0, 0), (MOVE, 0, 0, -4), (MOVE, 0, 28, -4)])
    assert list_pixels(images[-1], FINGER_CHANNEL) == [(37, 16)]
    assert set(list_pixels(images[-1])) == {(x, 16) for x in range(9, 38)} | {(9, y) for y in range(16, 21)}


def test_the_movements_of_all_fingers_add_up():
    moves = [(MOVE, finger, 6 * finger, y) for y in range(1, 9) for finger in (0, 1)]
    kinds, images = sample_images([(DOWN, 0, 0, 0), (DOWN, 1, 6, 0), *moves, (UP, 0, 0, 8), (UP, 1, 6, 8)])
    assert kinds == [MOVE] * 4 + [UP]
    assert list_pixels(images[3], FINGER_CHANNEL) == [(20, 28), (26, 28)]


def test_images_are_independent_of_the_sampling_rate():
    coarse, fine = (
        sample_images([(DOWN, 0, 0, 0), *((MOVE, 0, 61 * s, -23 * s) for s in np.linspace(0, 1, count))])[1]
        for count in (2, 300)
    )
    assert len(coarse) == 16
    np.testing.assert_array_equal(coarse, fine)


def test_a_dot_is_drawn_and_hover_is_ignored():
    kinds, images = sample_images([(MOVE, 0, 90, 90), (DOWN, 0, 3, 3), (UP, 0, 3, 3), (MOVE, 0, 90, 90)])
    assert kinds == [MOVE, UP]
    assert list_pixels(images[0]) == [(20, 20)]


@pytest.mark.parametrize("stop", [CANCEL, IDLE])
def test_cancel_and_idle_reset_the_ink_and_the_viewport(stop):
    stroke = [(DOWN, 0, 7, 7), (MOVE, 0, 15, 7)]
    kinds, images = sample_images([(DOWN, 0, 0, 0), (MOVE, 0, 0, 4), (stop, 0, 0, 0), *stroke])
    assert kinds[:2] == [MOVE, stop]
    np.testing.assert_array_equal(images[-2:], sample_images(stroke)[1])


def test_a_huge_jump_makes_a_bounded_number_of_steps():
    kinds, _ = sample_images([(DOWN, 0, 0, 0), (UP, 0, 1e300, -1e300)])
    assert kinds == [MOVE] * MAX_MOVES_PER_EVENT + [UP]


def test_invalid_settings_error_names_the_field():
    with pytest.raises(InputError, match="image_size"):
        make_image_sampler(1.0, {})
