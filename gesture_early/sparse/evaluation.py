"""Error rate, rejection rate and latency of a dictionary on labelled samples."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gesture_early.data.recording import Recording
from gesture_early.sparse.dictionary import Dictionary
from gesture_early.sparse.fitting import validate_samples

_MAX_UNBATCHED_SAMPLES = 50


@dataclass(frozen=True)
class Confusion:
    truth: str
    guess: str
    count: int


@dataclass(frozen=True)
class Evaluation:
    """Times are CPU time from ink to label."""

    samples: int
    of_unknown_classes: int
    error_percent: float
    """Top-1 error, including rejected samples. A label that is not in the dictionary is always an error."""
    top_3_error_percent: float
    rejected_percent: float
    accepted_error_percent: float | None
    mean_confidence_percent: float
    batch_ms_per_sample: float
    single_sample_ms: float
    confusions: tuple[Confusion, ...]
    """The five most frequent."""

    def __str__(self) -> str:
        error = self.accepted_error_percent
        unknown = f" ({self.of_unknown_classes} of classes not in the dictionary)"
        rows = {
            "samples": f"{self.samples}{unknown if self.of_unknown_classes else ''}",
            "error": f"{self.error_percent:.2f}%",
            "not in the 3 best": f"{self.top_3_error_percent:.2f}%",
            "rejected": f"{self.rejected_percent:.2f}%",
            "error when accepted": "none accepted" if error is None else f"{error:.2f}%",
            "mean confidence": f"{self.mean_confidence_percent:.2f}%",
            "time a sample": f"{self.single_sample_ms:.2f} ms, or {self.batch_ms_per_sample:.2f} in a batch",
            "most confused": ", ".join(f"{c.truth!r} as {c.guess!r} ({c.count})" for c in self.confusions),
        }
        return "\n".join(f"{name:<21}{value}" for name, value in rows.items() if value)


def evaluate(dictionary: Dictionary, samples: Sequence[Recording]) -> Evaluation:
    samples = validate_samples(samples)
    start_time = time.process_time()
    predictions = dictionary.classify_all(samples, n_best=3)
    batch_end = time.process_time()
    for sample in samples[:_MAX_UNBATCHED_SAMPLES]:
        dictionary.classify(sample)
    unbatched_end = time.process_time()

    pairs = [(str(sample.label), predicted) for sample, predicted in zip(samples, predictions, strict=True)]
    errors = Counter((label, predicted.label) for label, predicted in pairs if label != predicted.label)
    accepted_errors = [label != predicted.label for label, predicted in pairs if not predicted.rejected]
    top_3_errors = sum(all(c.label != label for c in predicted.candidates) for label, predicted in pairs)
    labels, percent = set(dictionary.labels), 100 / len(samples)
    return Evaluation(
        samples=len(samples),
        of_unknown_classes=sum(sample.label not in labels for sample in samples),
        error_percent=errors.total() * percent,
        top_3_error_percent=top_3_errors * percent,
        rejected_percent=(len(samples) - len(accepted_errors)) * percent,
        accepted_error_percent=100 * sum(accepted_errors) / len(accepted_errors) if accepted_errors else None,
        mean_confidence_percent=sum(predicted.confidence for predicted in predictions) * percent,
        batch_ms_per_sample=1000 * (batch_end - start_time) / len(samples),
        single_sample_ms=1000 * (unbatched_end - batch_end) / min(len(samples), _MAX_UNBATCHED_SAMPLES),
        confusions=tuple(Confusion(*pair, count) for pair, count in errors.most_common(5)),
    )
