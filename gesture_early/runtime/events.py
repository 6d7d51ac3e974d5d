"""The events and candidates that a recogniser returns."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Outcome = Literal["confirmed", "revised", "cancelled"]


@dataclass(frozen=True, slots=True)
class Event:
    """A `commit` is the early decision. Exactly one `end` follows it, with an outcome."""

    type: Literal["commit", "end"]
    label: str
    confidence: float
    t: float
    """The time of the input that produced the event, in ms."""
    start: float
    """The estimated start time of the gesture, in ms."""
    outcome: Outcome | None = None
    late: bool = False
    """Whether it was classified only after the next gesture began. Its commit and end come together."""
    stop: float | None = None
    """In the `paper` preset's ends, the time of the run's last accepted frame."""

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields that `gesture-early run` prints, without unset optional ones."""
        fields = {
            "type": self.type,
            "label": self.label,
            "confidence": round(self.confidence, 4),
            "t": self.t,
            "start": self.start,
        }
        optional = {"outcome": self.outcome, "late": self.late or None, "stop": self.stop}
        return fields | {name: value for name, value in optional.items() if value is not None}


class Candidate(NamedTuple):
    """A label and its probability, given the ink so far."""

    label: str
    probability: float
