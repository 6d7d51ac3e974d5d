import numpy as np
from matplotlib.image import imread

from gesture_early.data.contact_sheet import write_contact_sheet
from gesture_early.data.recording import Recording, make_strokes


def test_y_points_down_and_any_label_can_be_drawn(tmp_path):
    letter_l = make_strokes([[[0, 0], [0, 10], [10, 10]]])
    write_contact_sheet(tmp_path / "a.png", [Recording(letter_l, r"$\nonsense$ অ")])
    image = imread(tmp_path / "a.png")
    pixels_per_row = (image[..., 2] - image[..., 0] > 0.2).sum(axis=1)
    rows = np.flatnonzero(pixels_per_row)
    assert np.argmax(pixels_per_row) > rows[-1] - 3 > rows[0] + 30
