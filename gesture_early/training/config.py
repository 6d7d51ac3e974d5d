"""User-facing training options."""

import json
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from gesture_early.data.streams import JOINS
from gesture_early.errors import InputError
from gesture_early.runtime.presets import DEFAULT_PRESET, PRESETS
from gesture_early.training.dataset import Dataset

_MAX_SETTING_VALUE = 1e12


def check_max_false_per_minute(limit: float | None) -> None:
    if not (limit or 0) >= 0:
        raise InputError(f"max_false_per_minute must be 0 or more, got {limit}")


@dataclass(frozen=True)
class TrainingOptions:
    preset: str = DEFAULT_PRESET
    join: str = "both"
    synthesises: bool | None = None
    """Whether to synthesize background. None uses the preset's default."""
    seed: int = 0
    max_false_per_minute: float | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    """Values, or their JSON text, by field name of the preset's settings, augmentation or schedule."""

    def __post_init__(self) -> None:
        for name, choices in (("preset", tuple(PRESETS)), ("join", JOINS)):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, got {getattr(self, name)!r}")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"seed must be from 0 to {2**31 - 1}, got {self.seed}")
        check_max_false_per_minute(self.max_false_per_minute)

    @property
    def synthesises_background(self) -> bool:
        return PRESETS[self.preset].synthesises_background if self.synthesises is None else self.synthesises

    def has_background(self, dataset: Dataset) -> bool:
        return self.synthesises_background or bool(dataset.background)

    def apply_overrides[Settings](self, defaults: Settings) -> Settings:
        """Returns a copy of the dataclass `defaults` with the matching `overrides` applied."""
        settings: Any = defaults
        overridden = [setting for setting in fields(settings) if setting.name in self.overrides]
        return replace(settings, **{s.name: self._parse_override(s, settings) for s in overridden})

    def _parse_override(self, setting: Field[Any], defaults: object) -> Any:
        field_type: Any = setting.type
        raw_value, parser = self.overrides[setting.name], TypeAdapter(field_type)
        with suppress(ValidationError):
            parse: Any = parser.validate_json if isinstance(raw_value, str) else parser.validate_python
            value = parse(raw_value)
            if np.size(value) and np.min(value) >= 0 and np.max(value) < _MAX_SETTING_VALUE:
                return value
        example = json.dumps(getattr(defaults, setting.name))
        raise InputError(f"--set {setting.name}={raw_value}: expected a non-negative value like {example}")
