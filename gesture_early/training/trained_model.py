"""The result of training or calibration."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gesture_early.evaluation.quality_report import QualityReport
from gesture_early.runtime.manifest import DEFAULT_CAUTION, Manifest, OperatingPoint


@dataclass(frozen=True, repr=False)
class TrainedModel:
    """A model directory. It is path-like, so it is accepted wherever a model is expected."""

    folder: Path
    manifest: Manifest
    verdict: QualityReport | None
    """None only for a recalibrated model from release 0.1.0."""
    sample_count: int | None
    """None if the model was only recalibrated."""
    earlier: Path | None
    """Backup directory of the previous model, if there was one."""

    def __fspath__(self) -> str:
        return str(self.folder)

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    @property
    def labels(self) -> tuple[str, ...]:
        return self.manifest.labels

    @property
    def calibration(self) -> OperatingPoint:
        return next(point for point in self.manifest.curve if point.caution == DEFAULT_CAUTION)

    def to_dict(self) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "labels": list(self.labels),
            "samples": self.sample_count,
            "verdict": self.verdict and self.verdict.to_dict(),
            "calibration": asdict(self.calibration),
        }

    def __repr__(self) -> str:
        summary = f"Trained {len(self.labels)} classes on {self.sample_count} samples."
        point = self.calibration
        if self.sample_count is None:
            summary = f"The new threshold makes {point.false_per_minute:.2f} false commits a minute."
        lines = [summary, *([f"\n{self.verdict}\n"] if self.verdict else [])]
        lines.append(f"Wrote {self / 'model.keras'} and {self / 'model.onnx'}.")
        if self.earlier:
            lines.append(f"The model that was there is now in {self.earlier}.")
        return "\n".join(lines)
