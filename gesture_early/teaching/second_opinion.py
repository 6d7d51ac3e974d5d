"""What a dictionary makes of finished ink, and when that outweighs the network."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from statistics import median_low

import numpy as np

from gesture_early.data.contacts import group_touches
from gesture_early.data.recording import MAX_MAGNITUDE, Stroke
from gesture_early.runtime.manifest import Manifest
from gesture_early.sparse.dictionary import Dictionary, Prediction
from gesture_early.sparse.features import taps
from gesture_early.sparse.features.traces import Indices, Ink
from gesture_early.teaching.recent_ink import LONGEST_GAP_MS, Touch, end_of, start_of
from gesture_early.teaching.roles import Roles

# Bars on the fit, where 0 is the dictionary's own line between gestures and junk, and 1 is a perfect fit.
_FIT_TO_NAME = 0.25
_FIT_IN_DOUBT = 0.55
"""Where something speaks against a taught gesture, such as the network's own name for the ink."""
_FIT_TO_CANCEL = -0.3
_MIN_SIZE = 0.6
"""As a share of the taught size. Letters have the shapes of many gestures, and only size tells them apart."""
_STANDS_OUT = 1.5
"""Ink under this many times the height of the unnamed ink just before it may be more of that writing."""
_TAP_STEPS = 1.25
"""A finger offsets a little over one step, and small letters begin not far above that."""


class SecondOpinion:
    """Takes ink in the app's units. The dictionary holds it in the model's."""

    def __init__(
        self, dictionary: Dictionary | str | PathLike[str] | None, manifest: Manifest, scale: float
    ) -> None:
        if dictionary is None:
            dictionary = Dictionary()
        self.dictionary = (
            dictionary if isinstance(dictionary, Dictionary) else Dictionary.load(Path(dictionary))
        )
        self._manifest, self._scale = manifest, scale
        self._tap_travel = _TAP_STEPS * manifest.step_length
        self._known_roles: Roles | None = None

    def learn(self, label: str, ink: Ink) -> None:
        self.dictionary.add(label, self._prepared(ink))

    @property
    def most_touches(self) -> int:
        """Of any taught gesture."""
        return self._roles.most_taught_touches

    @property
    def idle_ms(self) -> float:
        """The model's idle time, or longer if a gesture was taught with a longer pause between strokes."""
        return max(self._manifest.idle_ms, min(2 * self._roles.longest_taught_pause_ms, LONGEST_GAP_MS))

    def name_taught(self, ink: Ink, rivals: Sequence[str], earlier: Sequence[Touch]) -> Prediction | None:
        """The taught gesture that `ink` is, if any.

        `rivals` are the network's names for the same ink, and `earlier` is recent ink that has no name.
        """
        strokes, roles, idle_ms = self._prepared(ink), self._roles, self._manifest.idle_ms
        extent = taps.measure_extents([strokes])[0]
        is_amid_ink = extent["travel"] < _STANDS_OUT * self._height(earlier) and (
            start_of(ink) - end_of(earlier[-1]) < idle_ms
        )
        if not extent["travel"] and (is_amid_ink or extent["pause_ms"] >= idle_ms):
            return None  # the dot of an i, or taps that don't belong together
        reading = self.dictionary.classify(strokes, n_best=1)
        # With the training data, the dictionary has already weighed the ink against the rivals.
        is_contested = not roles.has_training_data and any(rival != reading.label for rival in rivals)
        was_passed_over = not rivals and reading.label in self._manifest.labels
        is_in_doubt = is_contested or was_passed_over or is_amid_ink
        if reading.rejected or self._fit(reading) < (_FIT_IN_DOUBT if is_in_doubt else _FIT_TO_NAME):
            return None
        own = roles.members[reading.label]
        nearest = own[(roles.atoms["vector"][own] @ self.dictionary.compute_vectors([strokes])[0]).argmax()]
        return reading if roles.is_taught[nearest] and self._is_drawn_like(own, strokes) else None

    def may_go_on(self, ink: Ink, is_lifted: bool) -> bool:
        """Whether `ink` may be the beginning of a taught gesture."""
        return self._roles.beginnings.may_go_on(
            self.dictionary.resample_ink([self._prepared(ink)]), is_lifted
        )

    @property
    def checks_network(self) -> bool:
        """That takes the training data, and a network that says where a gesture began."""
        return self._manifest.traits.tracks_gestures and self._roles.has_training_data

    def name_trained(self, ink: Ink) -> Prediction | None:
        """The model's class that `ink` clearly is, if any."""
        reading = self.dictionary.classify(self._prepared(ink), n_best=1)
        is_clear = not reading.rejected and self._fit(reading) >= _FIT_TO_NAME
        return reading if is_clear and reading.label in self._manifest.labels else None

    def junk_confidence(self, cuts: Sequence[Ink]) -> float | None:
        """How sure it is that none of `cuts` is a gesture, or None if one may be."""
        readings = self.dictionary.classify_all(map(self._prepared, cuts), n_best=1)
        best = max(readings, key=lambda reading: reading.fit)
        return 1 - best.confidence if self._fit(best) < _FIT_TO_CANCEL else None

    def _is_drawn_like(self, own: Indices, strokes: Ink) -> bool:
        """Whether ink agrees with a class's taught atoms in what features ignore: touches, size, holding."""
        roles, extent = self._roles, taps.measure_extents([strokes])
        own = own[roles.is_taught[own] & (roles.is_tap[own] == (not extent["travel"]))]
        extents = roles.atoms["extent"][own[roles.atoms["contacts"][own, 0] == len(group_touches(strokes))]]
        if not extent["travel"]:
            return bool(
                (abs(taps.compute_press_weights(extents) - taps.compute_press_weights(extent)) < 0.5).any()
            )
        return bool(len(extents) and extent["travel"] >= _MIN_SIZE * median_low(extents["travel"].tolist()))

    def _height(self, touches: Sequence[Touch]) -> float:
        return max((np.ptp(stroke[:, 1]) for touch in touches for stroke in self._prepared(touch)), default=0)

    def _fit(self, reading: Prediction) -> float:
        min_fit = self.dictionary.calibration.least_fit
        return (reading.fit - min_fit) / (1 - min_fit)

    def _prepared(self, ink: Ink) -> list[Stroke]:
        scales = (self._scale, self._scale, 1)
        strokes = [(stroke * scales).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE) for stroke in ink]
        # Features ignore size, so the jitter of a tap would be read as a shape.
        if taps.measure_stroke_size(strokes) < self._tap_travel:
            return [stroke * (0, 0, 1) for stroke in strokes]
        return strokes

    @property
    def _roles(self) -> Roles:
        """Found afresh when the dictionary has grown, since its owner may add to it too."""
        if self._known_roles is None or len(self._known_roles.atoms) != len(self.dictionary):
            self._known_roles = Roles(self.dictionary, self._manifest.labels, self._tap_travel)
        return self._known_roles
