"""The public `export` function."""

from collections.abc import Callable
from pathlib import Path

from gesture_early.api.reading import AnyPath, DataSource, read
from gesture_early.errors import InputError
from gesture_early_export.pipeline import ExportOptions, run_export


def export(
    model: AnyPath,
    format: str,
    out: AnyPath | None = None,
    *,
    quantize: str | None = None,
    caution: float | None = None,
    golden: AnyPath | None = None,
    data: DataSource | None = None,
    report: Callable[[str], object] | None = None,
) -> Path:
    """Writes `model` in `format`, and returns the output file or directory.

    `model` is a model directory, the result of `train`, an exported file or "bundled". The other options are
    those of `gesture-early export`. `report` is called with each line that the command would print.
    """
    out_path, golden_path = (Path(path) if path else None for path in (out, golden))
    options = ExportOptions(format, out_path, quantize, caution, golden_path)
    if data is not None and not options.is_int8:
        raise InputError("data measures the cost of quantize='int8'. To score a model, use `evaluate`.")
    output_path, lines = run_export(Path(model), options, () if data is None else read(data))
    if report:
        for line in lines:
            report(line)
    return output_path
