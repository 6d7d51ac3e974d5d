"""Sorts a dictionary's atoms by what they may do beside a model: teach it, or only check it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gesture_early.sparse.dictionary import Dictionary
from gesture_early.sparse.features.projection import group_by_class
from gesture_early.teaching.beginnings import Beginnings

_ATOMS_TO_FOLLOW = 240
"""Ink is compared with about this many on every step, while an end is held back."""


class Roles:
    """A dictionary that was fitted on every class of the model holds its training data.

    The network has seen those samples, so they tell nothing new about ink on which it was silent, and only
    check what it names. Every other atom is taught: it may name a gesture by itself.
    """

    def __init__(self, dictionary: Dictionary, trained: Sequence[str], tap_travel: float) -> None:
        self.atoms = atoms = dictionary.atoms
        is_trained = np.array([label in trained for label in dictionary.labels], bool)
        is_fitted = is_trained[atoms["class"]] & ~atoms["is_added"]
        self.has_training_data = len(set(atoms["class"][is_fitted].tolist())) == len(trained)
        self.is_taught = ~(is_fitted & self.has_training_data)
        self.is_tap = atoms["extent"]["travel"] < tap_travel
        """Like `is_taught`, one flag an atom."""
        self.members = dict(zip(dictionary.labels, group_by_class(atoms["class"]), strict=False))
        """The places of each label's atoms."""
        self.most_taught_touches = int(atoms["contacts"][self.is_taught, 0].max(initial=0))
        self.longest_taught_pause_ms = float(atoms["extent"]["pause_ms"][self.is_taught].max(initial=0))

    @cached_property
    def beginnings(self) -> Beginnings:
        """Of the newest taught atoms of each class."""
        taught = [own[self.is_taught[own]] for own in self.members.values() if self.is_taught[own].any()]
        each = max(_ATOMS_TO_FOLLOW // len(taught), 1)
        chosen = np.concatenate([own[-each:] for own in taught])
        return Beginnings(self.atoms[chosen], self.is_tap[chosen])
