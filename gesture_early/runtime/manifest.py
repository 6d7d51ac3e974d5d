"""The JSON metadata embedded in every model file."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np

from gesture_early.errors import InputError, format_cause
from gesture_early.runtime.presets import PRESETS, Preset

METADATA_KEY = "gesture_early"
FORMAT_VERSION = 2
DEFAULT_CAUTION = 0.5


@dataclass(frozen=True)
class OperatingPoint:
    """A commit threshold and its metrics from calibration."""

    caution: float
    threshold: float
    f_measure: float
    ndtod: float | None
    false_per_minute: float


@dataclass(frozen=True)
class Manifest:
    """Everything that a host needs besides the graph."""

    preset: str
    labels: tuple[str, ...]
    step_length: float
    idle_ms: float
    threshold: float = 0.5
    caution: float = DEFAULT_CAUTION
    curve: tuple[OperatingPoint, ...] = ()
    """In order of increasing caution."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The fields of the preset's settings class."""
    lateness_price: float | None = None
    """The weight of NDToD against F in calibration. With None, calibration starts from `threshold`."""

    def __post_init__(self) -> None:
        if not all(isinstance(label, str) for label in self.labels):
            raise ValueError(f"labels must be strings, got {self.labels!r:.80}")
        for name, value in (("step_length", self.step_length), ("idle_ms", self.idle_ms)):
            if not 0 < value < math.inf:
                raise ValueError(f"{name} must be positive and finite, got {value}")
        check_range("threshold", self.threshold, 0, 1)

    @property
    def traits(self) -> Preset:
        return PRESETS[self.preset]

    def with_caution(self, caution: float) -> Manifest:
        """Returns a copy with the threshold interpolated for `caution`, from 0 (earliest) to 1."""
        check_range("caution", caution, 0, 1)
        if not self.curve:
            raise InputError("caution requires a calibrated model, and this model was never calibrated")
        cautions, thresholds = zip(*((point.caution, point.threshold) for point in self.curve), strict=True)
        return replace(self, caution=caution, threshold=float(np.interp(caution, cautions, thresholds)))

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes, source: object) -> Manifest:
        """Parses a manifest. Raises InputError, naming `source`, if it is invalid or from a newer release."""
        try:
            values = json.loads(text)
            if (version := values["format_version"]) > FORMAT_VERSION:
                problem = f"has format version {version}, and this release reads up to {FORMAT_VERSION}"
            elif values["preset"] not in PRESETS:
                problem = f"has the preset {values['preset']!r}, which this release doesn't support"
            else:
                points = (select_known_fields(OperatingPoint, point) for point in values["curve"])
                values["curve"] = tuple(OperatingPoint(**point) for point in points)
                values["labels"] = tuple(values["labels"])
                return cls(**select_known_fields(cls, values))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise InputError(f"{source}: the model's manifest is invalid ({format_cause(error)})") from error
        raise InputError(f"{source}: the model {problem}. Upgrade gesture-early.")


def select_known_fields(dataclass_type: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the items of `values` that are fields of `dataclass_type`. A later release may add keys."""
    return {spec.name: values[spec.name] for spec in fields(dataclass_type) if spec.name in values}


def check_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    """Raises InputError, naming the setting `name`, unless low <= value <= high."""
    if not low <= value <= high:
        allowed = f"{low} or more" if high == math.inf else f"from {low} to {high}"
        raise InputError(f"{name} must be {allowed}, got {value}")
