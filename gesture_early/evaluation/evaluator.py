"""Replays recordings through a recogniser, scores them and summarises the metrics."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike, fspath
from typing import Any

from gesture_early.data.recording import Recording
from gesture_early.errors import InputError
from gesture_early.evaluation import scoring
from gesture_early.evaluation.diagnosis import detect_unit_mismatch, grade_recordings
from gesture_early.evaluation.parallel_replay import replay_in_parallel
from gesture_early.evaluation.quality_report import Diagnostic, QualityReport
from gesture_early.evaluation.replay import RecognizerSpec, ReplayResult, run_replay
from gesture_early.evaluation.scoring import Protocol, ScoredRecording
from gesture_early.evaluation.summary import Summary, summarize_scores
from gesture_early.recognizer import Recognizer
from gesture_early.runtime.backends import BUNDLED
from gesture_early.runtime.host import Stream
from gesture_early.runtime.manifest import Manifest
from gesture_early.utils.sequences import group_by

Model = str | PathLike[str] | Stream | None
"""A path or name that `Recognizer` accepts, or any object with feed, tick and reset methods."""

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of `evaluate`. Print it, or call `to_dict`."""

    recognizer: Stream
    recognizer_spec: RecognizerSpec | None
    """None if a recogniser object was passed, since that can't be reloaded with other options."""
    protocol: Protocol
    scored_recordings: list[ScoredRecording]
    """One for each recording, in order."""
    summaries: list[Summary]
    """One for each kind of recording."""
    units_diagnostic: Diagnostic | None

    @property
    def name(self) -> str:
        spec = self.recognizer_spec
        return fspath(spec.model or BUNDLED) if spec else type(self.recognizer).__name__

    @property
    def manifest(self) -> Manifest | None:
        return self.recognizer.manifest if isinstance(self.recognizer, Recognizer) else None

    @cached_property
    def verdict(self) -> QualityReport:
        """The grade (good, usable or poor), with diagnostics and their remedies."""
        labels = getattr(self.recognizer, "labels", None)
        return grade_recordings(self.scored_recordings, labels, self.units_diagnostic)

    @property
    def settings(self) -> str:
        protocol = self.protocol
        caution = f"Caution {self.manifest.caution:g}, " if self.manifest else ""
        matching = f"Δ = {protocol.delta:g}, canCorrect {'on' if protocol.can_correct else 'off'}"
        final = ", by the names that gestures ended up with" if protocol.final else ""
        return f"{caution}{matching}, measured in {protocol.measure}{final}"

    def to_dict(self) -> dict[str, Any]:
        scale = self.recognizer_spec.options["scale"] if self.recognizer_spec else 1.0
        caution = self.manifest and self.manifest.caution
        settings = asdict(self.protocol) | {"caution": caution, "scale": scale}
        return {**{summary.kind: summary.to_dict() for summary in self.summaries}, "settings": settings}

    def __repr__(self) -> str:
        # The default encoding of a Windows pipe can't encode Greek letters.
        return "\n\n".join([*map(Summary.to_text, self.summaries), self.settings.replace("Δ", "delta")])


def evaluate(
    model: Model,
    recordings: Sequence[Recording],
    protocol: Protocol,
    advance: Callable[[int], object] = lambda count: None,
    **options: Any,
) -> Evaluation:
    """Scores `model` on `recordings`. `options` go to `Recognizer`; `advance(1)` follows each recording."""
    if not recordings:
        raise InputError("data must contain at least one recording, got none")
    recognizer: Stream
    replay_results: Iterable[tuple[int, ReplayResult]]
    if model is None or isinstance(model, str | PathLike):
        spec = RecognizerSpec(model, **{"scale": 1.0} | options)
        recognizer, replay_results = spec.recognizer, replay_in_parallel(spec, recordings)
    else:
        _check_recognizer_object(model, protocol, options)
        spec, recognizer = None, model
        replay_results = enumerate(run_replay(model, recording) for recording in recordings)
    scoring.check_recordings(recordings, getattr(recognizer, "labels", None))
    by_index = {}
    for index, replay_result in replay_results:
        by_index[index] = scoring.score_recording(recordings[index], replay_result, protocol)
        advance(1)
    scored_recordings = [by_index[index] for index in range(len(recordings))]
    groups = group_by(scored_recordings, lambda scored: scoring.get_recording_kind(scored.recording)).values()
    summaries = [summarize_scores(group, isinstance(recognizer, Recognizer)) for group in groups]
    units_diagnostic = detect_unit_mismatch(spec, scored_recordings) if spec else None
    if units_diagnostic:
        _logger.warning("%s", units_diagnostic)
    return Evaluation(recognizer, spec, protocol, scored_recordings, summaries, units_diagnostic)


def _check_recognizer_object(recognizer: object, protocol: Protocol, options: dict[str, Any]) -> None:
    if not all(callable(getattr(recognizer, name, None)) for name in ("feed", "tick", "reset")):
        type_name = type(recognizer).__name__
        raise InputError(f"model must be a path or an object with feed, tick and reset, got {type_name}")
    if options:
        option_names = " and ".join(options)
        raise InputError(f"{option_names} can be set only if model is a path, got a recogniser object")
    if protocol.measure == "frames" and not isinstance(recognizer, Recognizer):
        raise InputError("measure must be 'ink' unless model is a path or a Recognizer, got 'frames'")
