"""Renders templates/report.html to one file, with no scripts or external resources."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from gesture_early.evaluation.diagnosis import select_examples
from gesture_early.evaluation.evaluator import Evaluation
from gesture_early.evaluation.html import REPORT_FILE_KIND, analysis, charts, sketches
from gesture_early.evaluation.html.timeline import build_timelines
from gesture_early.evaluation.quality_report import class_results
from gesture_early.evaluation.quality_report.prefixes import find_common_prefixes
from gesture_early.evaluation.scoring import MatchedGesture, list_matched_gestures
from gesture_early.recognizer import Recognizer
from gesture_early.utils.atomic_write import write_atomically

_MAX_CONFUSIONS, _MAX_MATRIX_CLASSES, _MAX_PREFIX_PAIRS = 10, 60, 9

_loader = PackageLoader(__package__)
_environment = Environment(
    loader=_loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_environment.filters.update(
    percentile=np.percentile,
    plot_caution_curve=charts.plot_caution_curve,
    plot_completion_rates=charts.plot_completion_rates,
    format_points=sketches.format_points,
    sketch_error=sketches.sketch_error,
    sketch_gesture=sketches.sketch_gesture,
    sketch_prefix=sketches.sketch_prefix,
)


def write_report(path: Path, evaluation: Evaluation) -> None:
    gestures = list_matched_gestures(evaluation.scored_recordings)
    template = _environment.get_template("report.html")
    sections = _analyze_gestures(evaluation, gestures) if gestures else {}
    errors = analysis.select_worst_errors(evaluation.scored_recordings)
    page = template.render(sections, evaluation=evaluation, gesture_count=len(gestures), errors=errors)
    # A file name that is not valid UTF-8 contains surrogates.
    write_atomically(path, page.encode(errors="xmlcharrefreplace"), REPORT_FILE_KIND)


def _analyze_gestures(evaluation: Evaluation, gestures: Sequence[MatchedGesture]) -> dict[str, Any]:
    """Returns the template variables of the sections that require labelled gestures."""
    spec, recognizer = evaluation.recognizer_spec, evaluation.recognizer
    labelled = [scored for scored in evaluation.scored_recordings if scored.ground_truth]
    results = class_results.compute_class_results(map(analysis.make_prediction, gestures))
    confusions = class_results.list_confusions(results)
    labels = sorted({*results, *(predicted for _, predicted, _ in confusions)})
    return {
        "results": results,
        # A class with no correct commit counts as the latest.
        "results_by_completion": sorted(results.items(), key=lambda item: -np.mean(item[1].completions or 2)),
        "confusions": confusions[:_MAX_CONFUSIONS],
        "matrix_labels": labels if len(labels) <= _MAX_MATRIX_CLASSES else None,
        "prefix_pairs": find_common_prefixes(select_examples(gestures))[:_MAX_PREFIX_PAIRS],
        "curve": spec and analysis.compute_caution_curve(spec, evaluation.protocol, labelled),
        "rates": analysis.compute_completion_rates(gestures),
        "timelines": build_timelines(recognizer, labelled) if isinstance(recognizer, Recognizer) else [],
    }
