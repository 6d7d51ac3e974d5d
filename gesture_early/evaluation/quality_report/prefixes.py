"""Finds classes with a shared prefix. No model can distinguish two such classes until they diverge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gesture_early.data.recording import Recording
from gesture_early.data.shape_descriptor import build_class_descriptors
from gesture_early.utils.sequences import group_by, select_evenly

_FRACTIONS = np.arange(3, 11) / 10
_SAMPLES_PER_CLASS = 8
_MIN_SIMILARITY = 0.95
_MAX_LENGTH_RATIO = 1.7
_MIN_LONGER_FRACTION = 0.5


@dataclass(frozen=True)
class CommonPrefix:
    """The fraction of a class's path, in (0, 1], that it shares with another class."""

    example: Recording
    fraction: float

    @property
    def label(self) -> str:
        return str(self.example.label)


def find_common_prefixes(samples: Sequence[Recording]) -> list[tuple[CommonPrefix, CommonPrefix]]:
    """Returns pairs by decreasing product of fractions; within a pair, the larger fraction is first."""
    groups = group_by(samples, lambda sample: sample.label).values()
    samples = [sample for group in groups for sample in select_evenly(group, _SAMPLES_PER_CLASS)]
    examples, shapes, lengths = [], [], []
    for members in build_class_descriptors(samples).values():
        if length := np.median([descriptor.length for descriptor in members.values()]):
            vectors = np.array([list(map(member.encode_prefix, _FRACTIONS)) for member in members.values()])
            centroid = vectors.mean(0) / np.linalg.norm(vectors.mean(0), axis=1, keepdims=True)
            examples.append(samples[list(members)[(vectors * centroid).sum((1, 2)).argmax()]])
            shapes.append(centroid)
            lengths.append(np.log(length * _FRACTIONS))
    all_shapes, all_lengths, pairs = np.array(shapes), np.array(lengths), []
    for first in range(len(examples)):
        # Shape: (other class, its prefix fraction, this class's prefix fraction).
        is_similar = all_shapes[:first] @ shapes[first].T >= _MIN_SIMILARITY
        is_similar &= np.abs(all_lengths[:first, :, None] - lengths[first]) <= np.log(_MAX_LENGTH_RATIO)
        for second in np.flatnonzero(is_similar.any((1, 2))):
            fractions = max(_FRACTIONS[np.argwhere(is_similar[second])].tolist(), key=math.prod)
            prefix, other = map(CommonPrefix, (examples[second], examples[first]), fractions, strict=True)
            if max(fractions) >= _MIN_LONGER_FRACTION:
                pairs.append((prefix, other) if prefix.fraction >= other.fraction else (other, prefix))
    return sorted(pairs, key=lambda pair: -pair[0].fraction * pair[1].fraction)
