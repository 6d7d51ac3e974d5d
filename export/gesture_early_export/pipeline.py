"""The `export` command's pipeline: finds the source model, exports it, and describes the result."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gesture_early.codegen.sources import require_portable
from gesture_early.data.recording import Recording
from gesture_early.errors import InputError, require_extra
from gesture_early.evaluation.evaluator import evaluate
from gesture_early.evaluation.scoring import Protocol
from gesture_early.evaluation.summary import METRICS
from gesture_early.runtime import backends
from gesture_early.runtime.manifest import Manifest
from gesture_early.utils.atomic_write import check_output
from gesture_early.utils.output_capture import capture_output
from gesture_early_export import exporting
from gesture_early_export.exporting import FILE_FORMATS, PACKAGES
from gesture_early_export.golden import GOLDEN_FILE, write_golden
from gesture_early_export.package_directory import write_package

_MODEL_SUFFIXES = {".keras", ".onnx", ".tflite"}


@dataclass(frozen=True)
class ExportOptions:
    format: str
    out: Path | None = None
    quantize: str | None = None
    caution: float | None = None
    golden: Path | None = None

    def __post_init__(self) -> None:
        if self.format not in FILE_FORMATS:
            raise InputError(f"format must be one of {', '.join(FILE_FORMATS)}, got {self.format!r}")
        if self.quantize not in (None, "int8"):
            raise InputError(f"quantize must be 'int8' or None, got {self.quantize!r}")

    @property
    def is_int8(self) -> bool:
        return bool(self.quantize) or (self.format in PACKAGES and PACKAGES[self.format].is_always_int8)


def run_export(
    model: Path, options: ExportOptions, recordings: Sequence[Recording] = ()
) -> tuple[Path, list[str]]:
    """Exports `model`, and returns (output path, messages). `recordings` measure the int8 accuracy loss."""
    source = _find_source(model, options)
    out = _resolve_output_path(model, source, options)
    if options.golden:
        if options.golden.suffix != ".json":
            raise InputError(f"golden must end in .json, got {options.golden}")
        check_output(options.golden, GOLDEN_FILE)
    export = _export_package if options.format in PACKAGES else _export_file
    content, lines = export(source, options, out, recordings)
    with capture_output():
        backend = backends.load_backend(content, out)
    if options.caution is not None:
        lines.append(_format_caution(backend.manifest))
    if options.golden:
        write_golden(backend, options.golden)
        lines.append(f"Wrote golden input and output to {options.golden}")
    return out, lines


def _find_source(model: Path, options: ExportOptions) -> Path:
    """Returns the .keras, .onnx or .tflite file from which to export `model`."""
    if model.is_dir():
        # A package is compiled from the directory's ONNX file, which avoids importing TensorFlow.
        uses_onnx_file = options.format in PACKAGES and (model / backends.ONNX_NAME).exists()
        return backends.find_model(model / (backends.ONNX_NAME if uses_onnx_file else "model.keras"))
    source = backends.find_model(model)
    return backends.get_bundled_model_path(f".{FILE_FORMATS[options.format]}") if source != model else source


def _resolve_output_path(model: Path, source: Path, options: ExportOptions) -> Path:
    """Returns the output path. Raises InputError if it would make a model directory inconsistent."""
    directory = model if model.is_dir() else model.parent
    if options.format in PACKAGES:
        return options.out or directory / options.format
    name = f"{'model' if model.is_dir() else model.stem}.{options.format}"
    caution_suffix = "" if options.caution is None else f"-caution-{options.caution:g}"
    variant_suffix = caution_suffix + (f"-{options.quantize}" if options.quantize else "")
    out = options.out or directory
    if out.is_dir():
        out /= name
        if _is_primary_file(out) or out.resolve() == source.resolve():
            out = out.with_stem(out.stem + variant_suffix)
    if out.suffix != f".{options.format}" and out.suffix in _MODEL_SUFFIXES:
        raise InputError(f"--out must end in .{options.format}, got {out}")
    is_same_model = _is_primary_file(source) and source.resolve().parent == out.resolve().parent
    if _is_primary_file(out) and (variant_suffix or not is_same_model):
        raise InputError(
            f"{out}: must match the model.keras in its directory, so it can't take another model, "
            "--caution or --quantize; give --out another path"
        )
    return out


def _is_primary_file(path: Path) -> bool:
    """Whether `path` is the model.keras, model.onnx or model.tflite of a model directory."""
    path = path.resolve()
    return path.stem == "model" and path.suffix in _MODEL_SUFFIXES and path.with_name("model.keras").exists()


def _export_file(
    source: Path, options: ExportOptions, out: Path, recordings: Sequence[Recording]
) -> tuple[bytes, list[str]]:
    """Writes an ONNX or TFLite file to `out`, and returns (its content, messages)."""
    exporting.check_file_outputs(options.format, out)
    content = _build_model_file(source, options, options.quantize)
    note = ", checked against Keras" if source.suffix == ".keras" else ""
    lines = [f"Wrote {out} ({len(content) / 1000:,.0f} KB) from {source}{note}"]
    if recordings:
        lines += _format_quantization_cost(_build_model_file(source, options, None), content, recordings)
    exporting.write_export(content, options.format, out)
    return content, lines


def _export_package(
    source: Path, options: ExportOptions, out: Path, recordings: Sequence[Recording]
) -> tuple[bytes, list[str]]:
    """Writes a web, C or Android package to `out`, and returns (the compiled ONNX content, messages)."""
    package = PACKAGES[options.format]
    if out.is_file():
        raise InputError(f"--out must be a directory for --format {options.format}, got the file {out}")
    require_extra(package.extra, f"Exporting to {options.format}")
    from gesture_early_export.onnx_quantization import round_kernels

    float_model = _build_model_file(source, options, None)
    require_portable(backends.load_backend(float_model, source).manifest, source)
    content = round_kernels(float_model) if options.is_int8 else float_model
    lines = [f"Wrote {out} from {source}, compiled and checked against ONNX Runtime"]
    if content != float_model:
        lines.append("Its weights were rounded to int8, so a close decision may go the other way.")
    if recordings:
        lines += _format_quantization_cost(float_model, content, recordings)
    write_package(package.build(content, out, options.is_int8), out)
    return content, lines


def _build_model_file(source: Path, options: ExportOptions, quantize: str | None) -> bytes:
    """Returns the model file with `options.caution` set. Only a .keras source is converted or quantized."""
    file_format = FILE_FORMATS[options.format]
    if source.suffix == ".keras":
        require_extra("train", "Converting a model")
        with capture_output():
            from gesture_early.models.serialization import load_network, with_manifest

            network = load_network(source)
            if options.caution is not None:
                network = with_manifest(network, network.manifest.with_caution(options.caution))
        return exporting.convert_network(network, file_format, quantize, source)
    content = backends.read_model(source)
    with capture_output():
        manifest = backends.load_backend(content, source).manifest
    if quantize or backends.detect_model_format(content) != file_format:
        operation = "quantised" if quantize else f"converted to {options.format}"
        message = f"{source}: an exported file can't be {operation}; give the model directory as MODEL"
        raise InputError(message)
    if options.caution is None:
        return content
    if options.format not in PACKAGES:  # a package's extra already includes onnx
        require_extra("train", "Setting a file's caution")
    from gesture_early_export.metadata import replace_manifest

    return replace_manifest(content, manifest.with_caution(options.caution))


def _format_quantization_cost(model: bytes, quantized: bytes, recordings: Sequence[Recording]) -> list[str]:
    """Evaluates both model files on `recordings`, and returns the lines of a table of their metrics."""
    summaries = []
    with tempfile.TemporaryDirectory() as directory:
        for content in (model, quantized):
            Path(directory, "model").write_bytes(content)
            summaries.append(evaluate(Path(directory, "model"), recordings, Protocol()).summaries)
    lines = [f"{'What quantising cost':<32}{'float':>8}{'int8':>8}{'change':>8}"]
    for float_summary, int8_summary in zip(*summaries, strict=True):
        for name, (before, _) in float_summary.metrics.items():
            if before is not None and (after := int8_summary.metrics[name].value) is not None:
                title = f"{METRICS[name][0]}, {float_summary.kind}"
                lines.append(f"  {title:<30}{before:8.2f}{after:8.2f}{after - before:+8.2f}")
    return lines


def _format_caution(manifest: Manifest) -> str:
    """Describes the manifest's threshold, and the calibration metrics at the nearest operating point."""
    point = min(manifest.curve, key=lambda point: abs(point.caution - manifest.caution))
    ndtod_note = "" if point.ndtod is None else f" at NDToD {point.ndtod:.1f}"
    return (
        f"Caution {manifest.caution:g} is a threshold of {manifest.threshold:.3f}. "
        f"At caution {point.caution:g}, calibration measured F {point.f_measure:.1f}{ndtod_note}, "
        f"with {point.false_per_minute:.1f} false commits a minute."
    )
