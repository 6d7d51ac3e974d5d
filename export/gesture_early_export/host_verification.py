"""Verifies a compiled host against the Python host, which runs the same model on ONNX Runtime."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

from gesture_early.errors import InputError
from gesture_early.runtime.backends import Backend, load_backend
from gesture_early.runtime.events import Candidate, Event
from gesture_early.runtime.host import Stream
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.session import Session
from gesture_early_export.probe import TOLERANCE, ProbeScript, make_probe_scripts


class VerifiableHost(Stream, Protocol):
    """The part of `Host` that `check_against_onnx` requires."""

    @property
    def candidates(self) -> list[Candidate]: ...

    def set_threshold(self, threshold: float) -> None: ...


def check_against_onnx(make_host: Callable[[Manifest], VerifiableHost], model: bytes, source: object) -> None:
    """Raises InputError unless the host matches ONNX Runtime's events and candidates on the probe scripts."""
    backend = load_backend(model, source)
    host = make_host(backend.manifest)
    # Rounding may flip a comparison at a threshold, but not on all three seeds of a script.
    for seed_variants in zip(*(make_probe_scripts(backend.manifest, seed) for seed in range(3)), strict=True):
        if not any(_is_equivalent(host, backend, script) for script in seed_variants):
            problem = "the compiled model doesn't give the same output as the ONNX file"
            raise InputError(f"{source}: {problem} (on {seed_variants[0].name}), so it was not written")


def has_same_events(first: Sequence[Event], second: Sequence[Event]) -> bool:
    """Whether the sequences are equal, apart from confidence differences below TOLERANCE."""
    return len(first) == len(second) and all(
        replace(first_event, confidence=second_event.confidence) == second_event
        and abs(first_event.confidence - second_event.confidence) < TOLERANCE
        for first_event, second_event in zip(first, second, strict=True)
    )


def _is_equivalent(host: VerifiableHost, backend: Backend, script: ProbeScript) -> bool:
    """Whether `host` matches a Python session on `backend` after every call of `script`."""
    reference = Session(backend, replace(backend.manifest, threshold=script.threshold))
    host.reset()
    host.set_threshold(script.threshold)
    for call, arguments in script.calls:
        if not has_same_events(getattr(host, call)(*arguments), getattr(reference, call)(*arguments)):
            return False
        actual, expected = dict(host.candidates), dict(reference.candidates)
        is_close = (abs(actual[label] - expected[label]) < TOLERANCE for label in actual)
        if actual.keys() != expected.keys() or not all(is_close):
            return False
    return True
