"""The `--set` values of the `paper` preset for each data set. docs/paper-preset.md describes the search."""

_COMMON_SETTINGS = {"stream_rotation_degrees": 5}

PAPER_SETTINGS: dict[str, dict[str, float]] = {
    "dollar1": {"coverage": 0.45, "gesture_pixels": 28, **_COMMON_SETTINGS},
    "sign": {"coverage": 0.5, "gesture_pixels": 18, **_COMMON_SETTINGS},
    "mmg": {"coverage": 0.4, "gesture_pixels": 20, "step_pixels": 3, **_COMMON_SETTINGS},
    "touchpad": {"coverage": 0.85, "gesture_pixels": 14, "step_pixels": 3, **_COMMON_SETTINGS},
}
