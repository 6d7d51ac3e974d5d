"""Detects two recording errors: an accidental click, and several samples saved as one drawing.

Either may be intended (a tap, three bars), so a drawing gets no warning if most other samples of its gesture
have the same property.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, chain, pairwise
from statistics import median_low
from typing import Literal

from gesture_early.data.contacts import MAX_JITTER_PX, group_touches, is_tap
from gesture_early.data.recording import Recording
from gesture_early.data.shape_descriptor import build_class_descriptors
from gesture_early.studio.sample_store import Ink

DOT_SIZE_PX = 2 * MAX_JITTER_PX  # jitter in opposite directions
_DEFAULT_MIN_REPETITIONS = 3
"""Applies when there are no other samples. Two similar strokes are often one gesture, such as "="."""
_MAX_TOUCHES_PER_REPETITION = 4
_MIN_COSINE_SIMILARITY = 0.85


@dataclass(frozen=True)
class SampleWarning:
    kind: Literal["dot", "repeats"]
    count: int = 1
    """The estimated number of repetitions in the drawing."""


def find_sample_warnings(samples: Sequence[Ink]) -> list[SampleWarning | None]:
    """Returns a warning or None for each of one gesture's samples."""
    dot_flags = [is_tap(ink, DOT_SIZE_PX) for ink in samples]
    counts = [len(split_repetitions(ink)) for ink in samples]

    def check_sample(index: int) -> SampleWarning | None:
        other_dots, other_counts = (values[:index] + values[index + 1 :] for values in (dot_flags, counts))
        if dot_flags[index]:
            return None if 2 * sum(other_dots) > len(other_dots) else SampleWarning("dot")
        min_count = 2 * median_low(other_counts) if other_counts else _DEFAULT_MIN_REPETITIONS
        return SampleWarning("repeats", counts[index]) if counts[index] >= min_count else None

    return [check_sample(index) for index in range(len(samples))]


def split_repetitions(ink: Ink) -> list[Ink]:
    """Splits `ink` at pointer-ups into similar repetitions. Returns [ink] if it has none."""
    touches = group_touches(ink)
    for touch_count in range(1, min(_MAX_TOUCHES_PER_REPETITION, len(touches) // 2) + 1):
        parts: list[Ink] = [list(chain(*part)) for part in batched(touches, touch_count, strict=False)]
        if _has_similar_shapes(parts):
            return parts
    return [ink]


def _has_similar_shapes(parts: Sequence[Ink]) -> bool:
    """Returns whether all `parts` have a similar shape, ignoring stroke order and direction."""
    if len(set(map(len, parts))) > 1:
        return False
    (descriptors,) = build_class_descriptors([Recording(tuple(part), "part") for part in parts]).values()
    if all(descriptor.contact_count > 1 for descriptor in descriptors.values()):
        return True  # a pinch is rotation-invariant, and is rarely part of a longer gesture
    vectors = [descriptor.encode_unordered() for descriptor in descriptors.values()]
    return all(first @ second >= _MIN_COSINE_SIMILARITY for first, second in pairwise(vectors))
