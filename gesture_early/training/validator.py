"""Measures a trained network: the operating curve for calibration, and the results for its quality report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched, chain, cycle, islice

import numpy as np

from gesture_early.evaluation.quality_report.sample_checks import find_labels_with_few_writers
from gesture_early.models.network import GestureNetwork
from gesture_early.runtime.manifest import OperatingPoint
from gesture_early.training.batch_loader import BatchLoader, BatchRequest, Sources
from gesture_early.training.batches.augmentation import Augmentation
from gesture_early.training.batches.generator import Batch
from gesture_early.training.stream_config import StreamConfig
from gesture_early.training.threshold_sweep import ThresholdSweep
from gesture_early.training.validation_results import REAL_BACKGROUND, FalseCommits, SamplePredictions
from gesture_early.training.validation_split import DatasetSplit
from gesture_early.utils.sequences import select_evenly

_GESTURE_STEPS, _BACKGROUND_STEPS = 50_000, 100_000
_BATCH_SIZE = 16
_SAMPLE_COUNT = 480
_POOL_SIZE = 400
_SYNTHETIC_KINDS = {"ordinary writing": "writing", "pointing": "pointing"}
_SIMULATED_WRITER_FACTOR = 2.25
"""With this multiple of the training distortion, a single-writer model scores about as on new writers."""
_SEED = 1 << 31  # outside the range of training seeds


def make_validation_sources(split: DatasetSplit, config: StreamConfig) -> Sources:
    """Returns the non-empty validation sources, with writer variation but no device noise."""
    training = config.augmentation
    unaugmented = Augmentation(idle_share=training.idle_share)
    variation = {name: getattr(training, name) for name in ("rotation_degrees", "log_scale", "distortion")}
    augmented = replace(unaugmented, off_centre_share=training.off_centre_share, **variation)
    amplified_variation = {name: _SIMULATED_WRITER_FACTOR * value for name, value in variation.items()}
    simulated_writer = replace(augmented, loose_end_share=training.loose_end_share, **amplified_variation)
    samples, few_writer_labels = split.final.samples, find_labels_with_few_writers(split.final.samples)
    subsets = {
        "augmented": (samples, augmented),
        "simulated_writer": (samples, simulated_writer),
        "few_writers": (tuple(s for s in samples if s.label in few_writer_labels), simulated_writer),
        "new_writers": (split.new_writer_samples, unaugmented),
        # Unaugmented samples by training writers overestimate accuracy.
        "known_writers": (split.known_writer_samples + split.reused_samples, augmented),
    }
    return {
        name: (replace(split.final, samples=subset), replace(config, augmentation=augmentation))
        for name, (subset, augmentation) in subsets.items()
        if subset
    }


class Validator:
    """Measures `network`, whose weights may change between calls. `scale`, in (0, 1], reduces the data."""

    def __init__(
        self,
        network: GestureNetwork,
        thresholds: Sequence[float],
        loader: BatchLoader,
        sources: Sources,
        scale: float,
    ) -> None:
        self.sweep = ThresholdSweep(network, thresholds)
        self._loader, self._sources, self._scale = loader, sources, scale

    def predict_samples(self, source: str) -> SamplePredictions:
        """Predicts the samples of `source` in isolation. An augmented source repeats them."""
        dataset = self._sources[source][0]
        classes = [samples for samples in dataset.classes if samples]
        samples_per_class = max(int(self._scale * _SAMPLE_COUNT) // len(classes), 1)
        selected = [select_evenly(samples, samples_per_class) for samples in classes]
        if source != "new_writers":
            selected = [list(islice(cycle(samples), samples_per_class)) for samples in selected]
        index_by_sample = {sample: index for index, sample in enumerate(dataset.samples)}
        parts = enumerate(batched(map(index_by_sample.get, chain(*selected)), _BATCH_SIZE, strict=False))
        requests = (BatchRequest(source, "generate_isolated", (part,), (_SEED, i)) for i, part in parts)
        return self.sweep.predict_samples(self._loader.load_batches(requests))

    def measure_curve(
        self, sources: Sequence[str], real_background: FalseCommits | None
    ) -> tuple[list[OperatingPoint], dict[str, FalseCommits]]:
        """Returns the operating curve, with cautions unset, and the false commits by kind of background.

        F and NDToD are measured on all `sources`, and synthetic background comes from the first.
        """
        pool_seeds = np.column_stack([np.full(_POOL_SIZE, _SEED), np.arange(_POOL_SIZE)])
        step_count = _GESTURE_STEPS // len(sources)
        gestures = [self._load_batches(name, "generate_mixed", pool_seeds, step_count) for name in sources]
        kinds = _SYNTHETIC_KINDS if self._sources[sources[0]][1].synthesises_background else {}
        background = {
            description: self._load_batches(sources[0], "generate_background", kind, _BACKGROUND_STEPS)
            for description, kind in kinds.items()
        }
        detections, minutes = self.sweep.count_detections(chain(*gestures))
        false_commits = {name: self.sweep.count_false_commits(background[name]) for name in background}
        if real_background:
            false_commits[REAL_BACKGROUND] = real_background
        # Without background, the only false commits are misclassified gestures.
        misclassified = FalseCommits(minutes, np.array([[counts.false] for counts in detections]))
        rates = compute_false_rates(false_commits.values() or [misclassified])
        curve = []
        for threshold, counts, rate in zip(self.sweep.thresholds, detections, rates, strict=True):
            ndtod = counts.ndtod and round(counts.ndtod, 2)
            curve.append(OperatingPoint(0.0, threshold, round(counts.f_measure, 2), ndtod, rate))
        return curve, false_commits

    def _load_batches(self, source: str, method: str, argument: object, step_count: int) -> Iterator[Batch]:
        batch_count = 1 + int(self._scale * step_count) // (_BATCH_SIZE * self._sources[source][1].length)
        arguments = _BATCH_SIZE, argument
        requests = (BatchRequest(source, method, arguments, (_SEED, i)) for i in range(batch_count))
        return self._loader.load_batches(requests)


def compute_false_rates(false_commits: Iterable[FalseCommits]) -> list[float]:
    """Returns the false commits per minute at each threshold: the maximum over the kinds of background."""
    rates = [counts.sum(axis=1) / max(minutes, 1e-3) for minutes, counts in false_commits]
    return np.max(rates, axis=0).round(3).tolist()
