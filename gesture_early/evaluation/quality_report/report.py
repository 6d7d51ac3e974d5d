"""The QualityReport data classes, their text format, and their storage in a model directory."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from textwrap import TextWrapper, fill
from typing import Any, Literal

from gesture_early.runtime.manifest import select_known_fields
from gesture_early.utils.atomic_write import write_atomically
from gesture_early.utils.formatting import escape_label

VERDICT_FILENAME = "verdict.json"
FORMAT_VERSION = 1

Grade = Literal["good", "usable", "poor"]
_MAX_TABLE_ROWS = 30
_LINE_WIDTH = 100


@dataclass(frozen=True)
class Diagnostic:
    """A problem and its remedy. messages.py builds every kind."""

    kind: str
    labels: tuple[str, ...]
    """The affected classes."""
    problem: str
    remedy: str
    samples: tuple[int, ...] = ()
    """For `stray_samples`, the outliers' indices in the checked list."""

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"


@dataclass(frozen=True)
class GestureResult:
    label: str
    tried: int
    right: int
    """The number of samples, out of `tried`, whose final label was correct."""
    drawn: float | None
    """The mean completion, in [0, 1], at which the correct label was assigned."""

    @property
    def share_right(self) -> float:
        return self.right / self.tried


@dataclass(frozen=True, repr=False)
class QualityReport:
    grade: Grade
    summary: str
    """The metrics behind the grade, in a sentence or two."""
    gestures: tuple[GestureResult, ...]
    """Sorted by increasing accuracy."""
    findings: tuple[Diagnostic, ...]
    """Sorted by decreasing priority."""
    false_per_minute: dict[str, float]
    """False commits per minute, for each kind of background."""

    @property
    def share_right(self) -> float:
        """The macro-averaged accuracy, in [0, 1]: every class has the same weight."""
        return sum(gesture.share_right for gesture in self.gestures) / max(len(self.gestures), 1)

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self) | {"format_version": FORMAT_VERSION, "share_right": self.share_right}
        return json.loads(json.dumps(fields))  # converts tuples to lists

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> QualityReport:
        gestures = (GestureResult(**select_known_fields(GestureResult, item)) for item in fields["gestures"])
        findings = (
            Diagnostic(item["kind"], (*item["labels"],), item["problem"], item["remedy"], (*item["samples"],))
            for item in fields["findings"]
        )
        parsed = fields | {"gestures": tuple(gestures), "findings": tuple(findings)}
        return cls(**select_known_fields(cls, parsed))

    def save(self, directory: Path) -> None:
        text = json.dumps(self.to_dict(), ensure_ascii=False, indent=1)
        write_atomically(directory / VERDICT_FILENAME, f"{text}\n".encode())

    @classmethod
    def load(cls, directory: Path) -> QualityReport | None:
        """Reads verdict.json. Returns None if it is missing or invalid, since a model works without it."""
        try:
            return cls.from_dict(json.loads((directory / VERDICT_FILENAME).read_bytes()))
        except OSError, ValueError, TypeError, KeyError, RecursionError:
            return None

    def __repr__(self) -> str:
        parts = [fill(f"Verdict: {self.grade}. {self.summary}", _LINE_WIDTH)]
        if self.gestures:
            parts.append(self._format_table())
        if self.findings:
            wrapper = TextWrapper(_LINE_WIDTH, initial_indent="  - ", subsequent_indent="    ")
            parts.append("\n".join(["What to do:", *(wrapper.fill(str(item)) for item in self.findings)]))
        return "\n\n".join(parts)

    def _format_table(self) -> str:
        shown = self.gestures[:_MAX_TABLE_ROWS]
        rows = [("Gesture", "Named rightly", "Named after")]
        for gesture in shown:
            accuracy = f"{gesture.share_right:4.0%} ({gesture.right:,} of {gesture.tried:,})"
            completion = "" if gesture.drawn is None else f"{gesture.drawn:4.0%} of its ink"
            rows.append((escape_label(gesture.label), accuracy, completion))
        widths = [max(len(row[column]) for row in rows) + 3 for column in range(3)]
        lines = ["  " + "".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
        if omitted_count := len(self.gestures) - len(shown):
            lines.append(f"  and {omitted_count:,} more, which do at least as well")
        return "\n".join(lines)
