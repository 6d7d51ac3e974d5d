"""The Try view's recognizer: the project's model plus the samples enrolled since it was trained."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

import numpy as np

from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.synthetic.shapes import SHAPES
from gesture_early.errors import InputError, require_extra
from gesture_early.recognizer import Recognizer
from gesture_early.runtime.events import Candidate, Event
from gesture_early.runtime.replay import replay_recording
from gesture_early.studio.project import Project
from gesture_early.studio.sample_store import Ink
from gesture_early.utils.sequences import group_by

PointerInput = tuple[str, float, float, float, int]
"""(phase, x, y, t_ms, pointer), as for `Recognizer.feed`. If phase is "tick", only t_ms is used."""
_CHECKED_EXAMPLE_COUNT = 2
_BUILTIN_SIZE_PX = 180


@dataclass(frozen=True)
class EnrollmentResult:
    file: str
    label: str
    is_recognised: bool
    """Whether the enrolled drawing is now classified as `label`."""
    shadowed_labels: list[str]
    """Existing gestures that were classified correctly before, and are now classified as `label`."""


class PreviewSession:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._stream_id: str | None = None
        self._cache_key: tuple[object, ...] = ()
        self._cached_recognizer: Recognizer | None = None

    @property
    def recognizer(self) -> Recognizer:
        """The cached recognizer, reloaded if the model file or the enrolled samples have changed."""
        model, enrolled = self._project.model_file, self._project.get_pending_enrollments()
        cache_key = (model, model.stat().st_mtime_ns, *(drawing.digest for drawing in enrolled))
        if self._cached_recognizer is None or cache_key != self._cache_key:
            self._cached_recognizer = self._load_recognizer(drawing.recording for drawing in enrolled)
            self._cache_key = cache_key
        return self._cached_recognizer

    def get_examples(self) -> dict[str, list[Ink]]:
        """Returns example drawings for each of the recognizer's labels, with enrolled labels first."""
        project = self._project
        enrolled = group_by(project.get_pending_enrollments(), lambda drawing: str(drawing.label))
        recorded = ({} if project.uses_bundled_model else project.get_samples_by_label()) | enrolled
        examples = {}
        for label in dict.fromkeys([*enrolled, *self.recognizer.labels]):
            inks: list[Ink] = [drawing.recording.strokes for drawing in recorded.get(label, [])]
            examples[label] = [make_builtin_ink(label)] if not inks and label in SHAPES else inks
        return examples

    def enroll_sample(self, sample: Recording, key: str | None = None) -> EnrollmentResult:
        """Stores `sample` as an enrolled gesture and reports its effect. `key` is an idempotency key."""
        require_extra("sparse", "Teaching a gesture")
        project, label = self._project, str(sample.label)
        # Test on new recognizers before storing, so the live stream continues and invalid ink is not saved.
        enrolled = [drawing.recording for drawing in project.get_pending_enrollments()]
        before, after = self._load_recognizer(enrolled), self._load_recognizer([*enrolled, sample])
        is_recognised = _predict_labels(after, sample.strokes) == [label]

        def is_shadowed(other: str, inks: list[Ink]) -> bool:
            checked_inks = inks[-_CHECKED_EXAMPLE_COUNT:] or [sample.strokes]
            matching_inks = (ink for ink in checked_inks if label in _predict_labels(after, ink))
            return any(_predict_labels(before, ink) == [other] for ink in matching_inks)

        examples = self.get_examples().items()
        shadowed_labels = [other for other, inks in examples if other != label and is_shadowed(other, inks)]
        # The user has been previewing the built-in gestures, so the next model must include them.
        if project.uses_bundled_model:
            project.update_metadata(includes_builtin=True)
        file = project.store.add_recording(sample, is_enrolled=True, key=key)
        return EnrollmentResult(file, label, is_recognised, shadowed_labels)

    def feed_inputs(self, stream: str, inputs: Iterable[PointerInput]) -> tuple[list[Event], list[Candidate]]:
        """Feeds `inputs` and returns the events and candidates. Resets first if the `stream` ID has changed.

        Each browser tab has its own stream and clock, and all tabs use the same recognizer.
        """
        recognizer = self._cached_recognizer or self.recognizer  # avoids a slow disk check per input
        if stream != self._stream_id:
            self._stream_id = stream
            recognizer.reset()
        events = []
        for phase, x, y, t, pointer in inputs:
            events += recognizer.tick(t) if phase == "tick" else recognizer.feed(phase, x, y, t, pointer)
        return events, recognizer.candidates

    def _load_recognizer(self, enrolled: Iterable[Recording]) -> Recognizer:
        recognizer = Recognizer(self._project.model_file)
        for sample in enrolled:
            try:
                recognizer.learn(str(sample.label), sample.strokes)
            except ValueError as error:
                raise InputError(f"{sample.source} can't be taught: {error}") from None
        return recognizer


def make_builtin_ink(label: str) -> Ink:
    """Returns a noise-free drawing of the built-in gesture `label`."""
    shape = SHAPES[label](Random(1))
    paths = [_BUILTIN_SIZE_PX * np.concatenate(stroke) for stroke in shape.strokes]
    strokes = [np.column_stack([path.real, path.imag]) for path in paths]
    if shape.is_multi_touch:  # timed separately, all strokes start at t = 0
        return [make_strokes([stroke])[0] for stroke in strokes]
    return make_strokes(strokes)


def _predict_labels(recognizer: Recognizer, ink: Ink) -> list[str]:
    """Replays `ink` and returns the labels of the gestures that ended confirmed or revised."""
    events = replay_recording(recognizer, Recording(tuple(ink)))
    return [event.label for event in events if event.outcome in ("confirmed", "revised")]
