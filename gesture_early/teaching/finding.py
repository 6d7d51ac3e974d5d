"""One gesture, between the first word of it and the end that the app hears."""

import math
from dataclasses import dataclass, replace

from gesture_early.runtime.events import Event, Outcome
from gesture_early.sparse.dictionary import Prediction
from gesture_early.teaching.recent_ink import Touch, middle_of, start_of


@dataclass(eq=False)
class Finding:
    """The network's word on some ink is its `claim`, and the dictionary's is its `reading`."""

    commit: Event
    since: float
    """When its ink began."""
    is_told: bool = False
    """Whether the app has had the commit."""
    verdict: Event | None = None
    """The network's end."""
    reading: Prediction | None = None
    """The dictionary's name for it, where that outweighed the network."""
    until: float = math.inf
    """When its ink ended, by the reading or else by the verdict."""

    @property
    def claim(self) -> Event | None:
        """The network's latest word, unless that was to cancel."""
        claim = self.verdict or self.commit
        return None if claim.outcome == "cancelled" else claim

    @property
    def seen_until(self) -> float:
        """Its ink lasts at least until this time."""
        return self.since if self.commit.late else self.commit.t

    def take_verdict(self, end: Event, next_start: float) -> None:
        """`next_start` is when the ink after it began, by the network."""
        self.verdict = end
        if self.reading is None:
            is_plausible = next_start > self.seen_until
            self.until = next_start if is_plausible else self.since if end.late else end.t

    def is_read_from(self, start: float) -> bool:
        """Whether a gesture from `start` takes in most of the ink that the dictionary read."""
        return self.reading is not None and start < (self.since + self.until) / 2

    def lasts_into(self, touch: Touch) -> bool:
        return self.seen_until >= start_of(touch) or self.until > middle_of(touch)

    def reaches_before(self, touches: list[Touch], first: int) -> bool:
        """Whether it began in a touch before `touches[first]`."""
        return first > 0 and self.since < middle_of(touches[first - 1])

    def end(self, t: float) -> Event:
        said = self.reading or self.claim
        if said is None:
            confidence = (self.verdict or self.commit).confidence
            return replace(self.commit, type="end", confidence=confidence, t=t, outcome="cancelled")
        outcome: Outcome = "confirmed" if said.label == self.commit.label else "revised"
        stop = self.verdict.stop if self.verdict and not self.reading else None
        return replace(
            self.commit,
            type="end",
            label=said.label,
            confidence=said.confidence,
            t=t,
            outcome=outcome,
            stop=stop,
        )
