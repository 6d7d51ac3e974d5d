"""The properties that differ between presets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """A preset's traits. Its network and recipe are registered by name where they are defined."""

    synthesises_background: bool
    """The default, which `--background` overrides."""
    is_portable: bool
    """Whether its steps are those of docs/model-file.md, which hosts outside Python can sample."""
    tracks_gestures: bool
    """Whether it estimates a gesture's start and reclassifies it at an idle step, or only labels frames."""


DEFAULT_PRESET = "fast"
PRESETS = {
    "fast": Preset(synthesises_background=True, is_portable=True, tracks_gestures=True),
    "paper": Preset(synthesises_background=False, is_portable=False, tracks_gestures=False),
}
