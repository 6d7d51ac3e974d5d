"""Samplers, which convert pointer events to a preset's steps."""

from typing import Protocol

import numpy as np

from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.samplers.image_sampler import make_image_sampler
from gesture_early.runtime.samplers.step_sampler import StepSampler


class Sampler(Protocol):
    steps: np.ndarray
    pointers: list[float]
    """The IDs of the pointers that are down."""
    active_pointer: float
    """The ID of the pointer that is drawing, or NaN."""

    def feed(self, phase: int, pointer: float, x: float, y: float, t: float, /) -> int:
        """Writes an event's steps to the first rows of `steps`, and returns their count."""


def make_sampler(manifest: Manifest, scale: float = 1.0) -> Sampler:
    """Creates the preset's sampler. Input coordinates times `scale` are in the model's units."""
    if manifest.traits.is_portable:
        return StepSampler(manifest.step_length / scale)
    return make_image_sampler(manifest.step_length / scale, manifest.settings)
