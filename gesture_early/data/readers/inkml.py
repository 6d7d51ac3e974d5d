"""Reads W3C InkML, using groups, views and annotations to combine traces into samples."""

import re
from bisect import bisect_right
from dataclasses import replace

import numpy as np

from gesture_early.data.readers.inkml_context import Document
from gesture_early.data.readers.inkml_trace import Trace, read_traces
from gesture_early.data.readers.source import Points, Source, make_sequential
from gesture_early.data.readers.xml_tree import MAX_DEPTH, Element, get_location, get_text, make_error
from gesture_early.data.recording import DEFAULT_INTERVAL_MS

_INK_TAGS = ("trace", "tracegroup", "traceview")
_Tree = Trace | list["_Tree"]
"""Nesting is preserved, because a view's indices address members at each level."""


def read_inkml(source: Source, root: Element) -> None:
    """Adds a sample per innermost group with a truth annotation, and one recording of all other ink."""
    document = Document(source, root)
    traces = read_traces(document, root)
    source.stored_point_count = sum(len(trace.points) for trace in traces.values()) + len(list(root.iter()))
    used: set[Element] = set()
    for group, label, writer in _find_labelled_groups(root, None):
        group_traces = _select_traces(document, traces, group)
        used.update(trace.element for trace in group_traces)
        if strokes := _make_strokes(source, group_traces):
            source.add_recording(get_location(group), strokes, label, writer)
        elif group is not root:
            source.warnings.append("skipped a labelled group with no ink")
    # A trace in <definitions> is ink only if a view references it.
    has_defined_traces = any(element in traces for element in root.iterfind("definitions//trace"))
    visible = _select_traces(document, traces, root) if has_defined_traces else traces.values()
    if strokes := _make_strokes(source, [trace for trace in visible if trace.element not in used]):
        if source.recordings:
            source.warnings.append("traces in no labelled group were kept as unlabelled ink")
        source.add_recording(get_location(root), strokes, None, _find_annotation(root, "writer"))


def _select_traces(document: Document, traces: dict[Element, Trace], element: Element) -> list[Trace]:
    """Returns the traces that `element` selects, omitting duplicates and slices of a selected trace."""
    parts = dict.fromkeys(_flatten_tree(_build_tree(document, traces, element, 0)))
    return [part for part in parts if (whole := traces[part.element]) is part or whole not in parts]


def _build_tree(document: Document, traces: dict[Element, Trace], element: Element, depth: int) -> _Tree:
    trace = traces.get(element)
    document.source.count_reuse(get_location(element), 1 + len(trace.points if trace else element))
    if depth > MAX_DEPTH:
        raise make_error(element, "traceDataRef forms a cycle")
    if element.tag == "trace":
        return trace or []
    if target := document.resolve_reference(element, "traceDataRef"):
        first, last = (_parse_indices(element, name) for name in ("from", "to"))
        return _slice_tree(_build_tree(document, traces, target, depth + 1), first, last, element)
    return [_build_tree(document, traces, child, depth + 1) for child in element if child.tag in _INK_TAGS]


def _parse_indices(view: Element, attribute: str) -> list[int]:
    """Parses a 1-based index path: "2:5" is the fifth point or member of the second member."""
    text = view.get(attribute, "").strip()
    if text and not re.fullmatch(r"\d{1,9}(:\d{1,9})*", text):
        raise make_error(view, f"{attribute} must be like 2 or 2:5, got {text!r:.40}")
    return [int(index) for index in text.split(":") if index]


def _slice_tree(tree: _Tree, first: list[int], last: list[int], view: Element) -> _Tree:
    """Selects the inclusive range between the index paths `first` and `last`. [] is unbounded."""
    if not (first or last):
        return tree
    size = len(tree.points if isinstance(tree, Trace) else tree)
    start, stop = first[0] if first else 1, last[0] if last else size
    if not 1 <= start <= stop <= size or (isinstance(tree, Trace) and (first[1:] or last[1:])):
        raise make_error(view, f"expected 1 <= from <= to <= {size}, got {first}, {last}")
    if isinstance(tree, Trace):
        part = slice(start - 1, stop)
        return replace(tree, points=tree.points[part], is_down=tree.is_down[part], duration_ms=None)
    return [
        _slice_tree(tree[index - 1], first[1:] * (index == start), last[1:] * (index == stop), view)
        for index in range(start, stop + 1)
    ]


def _flatten_tree(tree: _Tree) -> list[Trace]:
    return [tree] if isinstance(tree, Trace) else [leaf for member in tree for leaf in _flatten_tree(member)]


def _find_annotation(element: Element, *kinds: str) -> str | None:
    """Returns the text of the child <annotation> with the earliest type in `kinds`, or None."""
    for kind in kinds:
        for child in element.findall("annotation"):
            if child.get("type", "").lower() == kind:
                return get_text(child).strip() or None
    return None


def _find_labelled_groups(group: Element, writer: str | None) -> list[tuple[Element, str, str | None]]:
    """Returns (element, label, writer) for each innermost labelled group. Writers are inherited."""
    writer = _find_annotation(group, "writer") or writer
    members = [child for child in group if child.tag in _INK_TAGS]
    inner = [entry for member in members for entry in _find_labelled_groups(member, writer)]
    label = _find_annotation(group, "truth", "label")
    return inner or ([(group, label, writer)] if label else [])


def _make_strokes(source: Source, traces: list[Trace]) -> list[Points]:
    """Splits traces at pointer-up, and joins continuations."""
    traces = [trace for trace in traces if trace.is_down.any()]
    strokes: list[list[Points]] = []
    open_strokes: dict[Element | None, list[Points]] = {}
    for trace, points in zip(traces, _assign_times(source, traces), strict=True):
        for start, stop in np.flatnonzero(np.diff(trace.is_down, prepend=False, append=False)).reshape(-1, 2):
            stroke = open_strokes.get(trace.prior) if start == 0 else None
            if stroke is None:
                strokes.append(stroke := [])
            stroke.append(points[start:stop])
            if stop == len(points):
                open_strokes[trace.element] = stroke
    return [np.concatenate(parts) for parts in strokes]


def _assign_times(source: Source, traces: list[Trace]) -> list[Points]:
    """Returns each trace's points on a common clock, generating times for traces with only an offset."""
    starts = sorted(trace.start_ms for trace in traces if trace.has_start_time)
    timed: list[Points] = []
    for trace in traces:
        points = trace.points
        if points.shape[1] == 3:
            points = points + np.array([0, 0, trace.start_ms])
        elif starts:
            follows_previous = timed and not trace.has_start_time
            start = timed[-1][-1, 2] + DEFAULT_INTERVAL_MS if follows_previous else trace.start_ms
            gap_ms = DEFAULT_INTERVAL_MS
            if trace.duration_ms is not None:
                gap_ms = trace.duration_ms / max(len(points) - 1, 1)
            elif (next_index := bisect_right(starts, start)) < len(starts):
                # Generated times must not overlap the next trace, which would imply a second pointer.
                gap_ms = min(gap_ms, (starts[next_index] - start) / len(points))
            points = np.column_stack([points, start + gap_ms * np.arange(len(points))])
        timed.append(points)

    has_same_start = not starts and len({trace.start_ms for trace in traces}) == 1
    if len(traces) > 1 and has_same_start and all(trace.points[0, 2:].tolist() == [0] for trace in traces):
        warning = 'traces that restart at T=0 are sequential; for multi-touch set timeOffset="0"'
        source.warnings.append(warning)
        return make_sequential(timed)
    return timed
