"""InkML contexts: channel order, channel units and time origin."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gesture_early.data.readers.source import Source, parse_iso_time, parse_number
from gesture_early.data.readers.xml_tree import MAX_DEPTH, Element, make_error


@dataclass(frozen=True)
class Context:
    channels: dict[str, Element] = field(default_factory=dict)
    """Keyed by name, in the order of a point's values. Empty if none are declared."""
    resolutions: dict[str, Element] = field(default_factory=dict)
    origin_ms: float = 0.0

    def get_resolution(self, name: str) -> tuple[str, float]:
        """Returns (unit, values per unit) for channel `name`."""
        unit = self.channels[name].get("units", "") if self.channels else ""
        resolution = self.resolutions.get(name)
        if resolution and (per_unit := read_number(resolution, "value") or 0.0) > 0:
            return resolution.get("units", unit).removeprefix("1/"), per_unit
        return unit, 1.0


class Document:
    """Resolves references between the elements of one InkML file."""

    def __init__(self, source: Source, root: Element) -> None:
        self.source = source
        self._by_id: dict[str, Element] = {}
        self._contexts: dict[Element, Context] = {}
        self._times: dict[Element, float] = {}
        # Some programs use the same id for a trace and a group; the trace takes precedence.
        for element in sorted(root.iter(), key=lambda element: element.tag != "trace"):
            if name := element.get("xml:id") or element.get("id"):
                self._by_id.setdefault(name, element)

    def resolve_reference(self, element: Element, attribute: str) -> Element | None:
        """Returns the target of an attribute such as contextRef; None if absent or a built-in default."""
        reference = element.get(attribute, "").strip().removeprefix("#")
        if reference in self._by_id or not reference or reference.startswith("Default"):
            return self._by_id.get(reference)
        raise make_error(element, f"{attribute} refers to {reference[:80]!r}, which is not in this file")

    def _resolve_context(self, element: Element, current: Context, depth: int = 0) -> Context:
        """Returns the context that the contextRef of `element` refers to, or `current` if it has none."""
        if not element.get("contextRef"):
            return current
        target = self.resolve_reference(element, "contextRef")
        if target is None:
            return Context()
        if depth > MAX_DEPTH:
            raise make_error(element, "contextRef forms a cycle")
        if target not in self._contexts:
            inherited = self._resolve_context(target, Context(), depth + 1)
            self._contexts[target] = self._apply_element(target, inherited)
        return self._contexts[target]

    def iter_traces(self, parent: Element, context: Context) -> Iterator[tuple[Element, Context]]:
        """Yields each <trace> under `parent` with its context, applying context changes in document order."""
        for element in parent:
            if element.tag == "trace":
                yield element, self._resolve_context(element, context)
            elif element.tag in ("tracegroup", "definitions"):
                yield from self.iter_traces(element, self._resolve_context(element, context))
            elif element.tag == "traceformat" and parent.tag != "definitions":
                context = replace(context, channels=_read_channels(element))
            elif element.tag == "context" and parent.tag != "definitions":
                context = self._apply_element(element, self._resolve_context(element, context))
                self._contexts[element] = context

    def resolve_timestamp_ms(self, timestamp: Element, depth: int = 0) -> float:
        """Returns the time of a <timestamp> in ms, including its timestampRef and timeOffset."""
        if timestamp not in self._times:
            if depth > MAX_DEPTH:
                raise make_error(timestamp, "timestampRef forms a cycle")
            time = read_number(timestamp, "time")
            if time is None and (text := timestamp.get("timeString")):
                try:
                    time = parse_iso_time(text) * 1e3
                except ValueError:
                    raise make_error(timestamp, f"timeString {text!r:.40} is not ISO 8601") from None
            if time is None and (reference := self.resolve_reference(timestamp, "timestampRef")):
                time = self.resolve_timestamp_ms(reference, depth + 1)
            self._times[timestamp] = (time or 0.0) + (read_number(timestamp, "timeOffset") or 0.0)
        return self._times[timestamp]

    def _apply_element(self, element: Element, context: Context) -> Context:
        """Returns `context` with the resolutions, channels and time origin that `element` declares."""
        ink_source = element.find("inksource") or self.resolve_reference(element, "inkSourceRef")
        trace_format = element.find("traceformat") or self.resolve_reference(element, "traceFormatRef")
        if ink_source:
            trace_format = trace_format or ink_source.find("traceformat")
            nodes = ink_source.iterfind(".//channelproperty[@name='resolution']")
            context = replace(context, resolutions={node.get("channel", "").upper(): node for node in nodes})
        if trace_format:
            context = replace(context, channels=_read_channels(trace_format))
        if timestamp := element.find("timestamp") or self.resolve_reference(element, "timestampRef"):
            context = replace(context, origin_ms=self.resolve_timestamp_ms(timestamp))
        return context


def read_number(element: Element, attribute: str) -> float | None:
    """Returns the attribute as a finite float, or None if it is absent."""
    if (text := element.get(attribute)) is None:
        return None
    with suppress(ValueError):
        if math.isfinite(number := parse_number(text)):
            return number
    raise make_error(element, f"{attribute} must be a finite number, got {text!r:.40}")


def _read_channels(trace_format: Element) -> dict[str, Element]:
    declared = list(trace_format.iter("channel"))
    channels = {channel.get("name", "").upper(): channel for channel in declared}
    if len(channels) < len(declared) or not {"X", "Y"} <= channels.keys():
        raise make_error(trace_format, "<traceFormat> must declare X and Y, and no duplicate channel")
    return channels
