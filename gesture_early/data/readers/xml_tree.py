"""Parses XML into an ElementTree with line numbers, without reading external files or expanding entities."""

from collections.abc import Container
from functools import lru_cache
from typing import NoReturn, cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from gesture_early.data.readers.source import MAX_TEXT_BYTES, NotInkError, Source, check_limit
from gesture_early.errors import InputError

MAX_TAGS = 1_000_000
MAX_ATTRIBUTES = 5_000_000
MAX_DEPTH = 200


class _LocatedElement(Element):
    __slots__ = ("line", "source")
    line: int
    source: Source

    def __bool__(self) -> bool:
        return True  # the base class is false if it has no children


def get_location(element: Element) -> str:
    assert isinstance(element, _LocatedElement)
    return element.source.get_location(element.line)


def make_error(element: Element, message: str) -> InputError:
    return InputError(f"{get_location(element)}: {message}")


def get_text(element: Element) -> str:
    """Returns the text directly in `element`, excluding that of its children."""
    return (element.text or "") + "".join(child.tail or "" for child in element)


def parse_xml(source: Source, roots: Container[str]) -> Element:
    """Returns the root, or raises NotInkError if it isn't in `roots`. Tags are lowercase and unprefixed."""
    if not source.content or source.content.isspace():
        raise NotInkError(f"{source.path}: is empty")
    check_limit(source.path, len(source.content), MAX_TEXT_BYTES, "MB for XML")
    check_limit(source.path, source.content.count(b"<"), MAX_TAGS, "tags")
    check_limit(source.path, source.content.count(b"="), MAX_ATTRIBUTES, "attributes")
    parser, builder = expat.ParserCreate(), TreeBuilder(_LocatedElement)
    stack: list[Element] = []

    def reject(message: str) -> NoReturn:
        raise source.make_error(parser.CurrentLineNumber, message) from None

    def check_root(tag: str) -> None:
        if _get_local_name(tag) not in roots:
            raise NotInkError(f"{source.path}: the root element must be <ink> or <Gesture>, got <{tag[:40]}>")

    def on_start_element(tag: str, attributes: dict[str, str]) -> None:
        if not stack:
            check_root(tag)
        elif len(stack) >= MAX_DEPTH:
            reject(f"nesting exceeds the limit of {MAX_DEPTH} levels")
        element = cast(_LocatedElement, builder.start(_get_local_name(tag), attributes))
        element.source, element.line = source, parser.CurrentLineNumber
        stack.append(element)

    def on_doctype(tag: str, system_id: str | None, public_id: str | None, has_subset: bool) -> None:
        check_root(tag)
        if has_subset:
            reject("a DOCTYPE with entity or other declarations is not allowed; remove it")

    parser.buffer_text = True
    parser.StartElementHandler = on_start_element
    parser.EndElementHandler = lambda tag: builder.end(stack.pop().tag)
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = on_doctype
    parser.SkippedEntityHandler = lambda name, is_parameter: reject(f"the entity &{name}; is not defined")
    try:
        parser.Parse(source.content, True)
        return builder.close()
    except InputError:
        raise
    except expat.ExpatError as error:
        location = f"{source.get_location(error.lineno)}, column {error.offset + 1}"
        message = "truncated" if error.code == 3 else expat.ErrorString(error.code)
        raise InputError(f"{location}: not valid XML ({message})") from None
    except (LookupError, ValueError) as error:
        reject(f"unsupported encoding ({error}); save it as UTF-8")
    finally:
        parser = expat.ParserCreate()  # breaks the cycle with the handlers, so the tree is freed promptly


@lru_cache(maxsize=256)
def _get_local_name(tag: str) -> str:
    return tag.rpartition(":")[2].lower()
