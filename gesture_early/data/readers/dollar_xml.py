"""Reads the XML logs of the $1 and $N recognisers: a <Gesture> contains <Point>s or <Stroke>s."""

import re
from itertools import groupby

import numpy as np

from gesture_early.data.readers.source import Points, Source, make_sequential, parse_number
from gesture_early.data.readers.xml_tree import Element, get_location, make_error


def read_dollar_xml(source: Source, root: Element) -> None:
    """Adds one sample per <Gesture> element."""
    for gesture in [root] if root.tag == "gesture" else root:
        strokes = []
        for tag, group in groupby(gesture, key=lambda child: child.tag):
            if tag == "point":
                strokes.append(_read_points(list(group)))
            elif tag == "stroke":
                strokes += [_read_points(list(stroke)) for stroke in group if len(stroke)]
            else:
                source.warnings.append(f"<{tag}> elements are not read")
        if not strokes:
            source.warnings.append("skipped a <Gesture> with no points")
            continue
        attributes = {name.lower(): value for name, value in gesture.items()}
        label = _parse_label(attributes.get("name", "").strip(), attributes.get("number", "").strip())
        strokes = make_sequential(strokes, source.options.time_unit)
        source.add_recording(get_location(gesture), strokes, label, attributes.get("subject"))


def _parse_label(name: str, number: str) -> str:
    """Removes the repetition number from `name`: "line~04" gives "line", and "check02" gives "check"."""
    if "~" in name:
        return name.rpartition("~")[0]
    # `number` preserves a label's own digits: "f102" with number 2 gives "f1".
    if number and name.endswith(number.zfill(2)):
        return name.removesuffix(number.zfill(2)) or name
    return re.sub(r"(?<=\D)\d+$", "", name)


def _read_points(points: list[Element]) -> Points:
    """Converts <Point> elements to an (n, 3) array of x, y, t, or (n, 2) without a T attribute."""
    names = {name.upper(): name for name in points[0].attrib}
    channels = [names.get(name, name) for name in ("XYT" if "T" in names else "XY")]
    values = []
    for point in points:
        try:
            values += [parse_number(point.attrib[name]) for name in channels]
        except KeyError, ValueError:
            raw = " ".join(f'{name}="{point.get(name, "")[:40]}"' for name in channels)
            raise make_error(point, f"<Point> needs numbers, got {raw}") from None
    return np.array(values).reshape(-1, len(channels))
