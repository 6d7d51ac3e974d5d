"""Maps the event names and pen states of many platforms to a phase for each row of a pointer log."""

import re
from enum import Enum, auto

from gesture_early.data.readers.motion_events import decode_action_codes
from gesture_early.data.readers.table import RowKey, Table
from gesture_early.errors import InputError


class Phase(Enum):
    DOWN = auto()
    MOVE = auto()
    """Ink only if its contact is down."""
    DRAG = auto()
    """Ink, even if no DOWN came before it."""
    UP = auto()
    """The last point of a stroke."""
    LIFTED = auto()
    """Ends a stroke without adding a point: hover, or a cancel, whose position is often (0, 0)."""
    CLICK = auto()
    """Resolves to DOWN or UP by the pen state if the log has no other DOWN (pynput); otherwise to OTHER."""
    OTHER = auto()
    """Unrelated to ink, such as a wheel event."""


# Patterns are searched in order, in the lower-case words of an event name: "mouse button press".
# Generic verbs, such as "start" and "end", count only after a _NOUN, so that "trial_start" is not a phase.
_DEVICE = "pointer|touch|touches|mouse|pen|stylus|tablet|finger|eraser"
_NOUN = rf"(^|^on|^ui|{_DEVICE}|button|left|right|middle|action|phase|state|contact|stroke|drag|\bpan) ?"
_ANY_PREFIX = rf"(\b|{_NOUN})"
_PATTERN_BY_PHASE = {
    Phase.OTHER: r"wheel|scroll|(\b|on|sys)key(board)? ?(down|up|press|release)|hover ?exit|action button|"
    rf"{_ANY_PREFIX}(enter(ed)?|exit(ed)?|leave|over|out|outside|add(ed)?|removed?|capture|context ?menu|"
    r"proximity|(?<!button )(dbl|double|aux) ?click)$",
    Phase.LIFTED: rf"hover|in air|{_ANY_PREFIX}cancel(l?ed)?$",
    Phase.DOWN: rf"(?<!long )({_ANY_PREFIX}(down|press(ed)?)|{_NOUN}(start(ed)?|beg[ai]n|dbl ?cl(ic)?k))$",
    Phase.UP: rf"({_ANY_PREFIX}(up|released?)|{_NOUN}end(ed)?)$",
    Phase.DRAG: rf"{_ANY_PREFIX}drag(ged)?$",
    Phase.MOVE: rf"({_ANY_PREFIX}(moved?|moving|motion|stationary)|{_NOUN}((raw ?)?updated?|changed))$",
    Phase.CLICK: rf"{_ANY_PREFIX}click(ed)?$",
}
_WHEEL = re.compile("wheel|scroll", re.IGNORECASE)
_IS_PRESSED = dict.fromkeys(("0", "0.0", "false", "no", "up"), False)
_IS_PRESSED |= dict.fromkeys(("1", "1.0", "true", "yes", "down"), True)


def read_phases(table: Table) -> list[Phase]:
    """Returns one phase per row, or [] if the table has neither a phase nor a pen state column."""
    if all(re.fullmatch(_DEVICE, cell, re.IGNORECASE) for cell in set(table.columns.get("phase", ()))):
        if "contact" not in table.columns:  # and the phase column is absent or lists device types
            _check_unread_columns(table)
            return []
        pressed = _read_pressed(table)
        if None in pressed:
            message = "is not 1 (down) or 0 (up); select the pen state with --column contact=TITLE"
            raise table.make_error(pressed.index(None), "contact", message)
        phases = [Phase.DRAG if is_pressed else Phase.LIFTED for is_pressed in pressed]
    else:
        cells = table.columns["phase"] = decode_action_codes(table.columns["phase"])
        phase_by_cell = {cell: _parse_phase(table, cell) for cell in dict.fromkeys(cells)}
        phases = [phase_by_cell[cell] for cell in cells]
    buttons = table.columns.get("button", [])  # some logs report the wheel as a button press
    if wheels := set(filter(_WHEEL.search, set(buttons))):
        return [Phase.OTHER if cell in wheels else phase for cell, phase in zip(buttons, phases, strict=True)]
    return phases


def resolve_moves(table: Table, phases: list[Phase], contacts: list[RowKey]) -> None:
    """Resolves each MOVE (to DRAG or LIFTED) and CLICK in place. Contacts stay down across samples."""
    if "contact" in table.columns:
        pressed = _read_pressed(table)
    else:
        pressed = [{Phase.DRAG: True, Phase.MOVE: False}.get(phase) for phase in phases]
    has_down = Phase.DOWN in phases or Phase.DRAG in phases
    click_phases: dict[bool | None, Phase] = {} if has_down else {True: Phase.DOWN, False: Phase.UP}
    # Touch pointers may never report a button, so "not pressed" ends only a contact that reported "pressed".
    was_pressed: dict[RowKey, bool] = {}
    for row, phase in enumerate(phases):
        contact = contacts[row]
        if phase is Phase.CLICK:
            phase = phases[row] = click_phases.get(pressed[row], Phase.OTHER)
        if phase is Phase.MOVE:
            is_down = contact in was_pressed and not (was_pressed[contact] and pressed[row] is False)
            phase = phases[row] = Phase.DRAG if is_down or pressed[row] else Phase.LIFTED
        if phase is Phase.DOWN:
            was_pressed[contact] = bool(pressed[row])
        elif phase is Phase.DRAG:
            was_pressed[contact] = bool(pressed[row] or was_pressed.get(contact))
        elif phase is not Phase.OTHER:
            was_pressed.pop(contact, None)


def _check_unread_columns(table: Table) -> None:
    """Raises InputError if a column with no role holds phases, since ignoring it would merge strokes."""
    if "stroke" in table.columns or "phase" in table.source.options.columns or not table.first_rows:
        return
    for title in [title for title in table.first_rows[0] if title not in table.titles.values()]:
        cells = dict.fromkeys(str(row.get(title, "")).strip() for row in table.first_rows)
        if all(phases := set(map(_match_phase, cells))) and Phase.DOWN in phases and len(phases) > 1:
            options = f"use --column phase={title}, or --column phase= to ignore it"
            cause = f"{next(iter(cells))!r:.40} looks like a phase"
            raise InputError(f"{table.source.path}, column {title!r}: {cause}; {options}")


def _match_phase(cell: str) -> Phase | None:
    words = " ".join(re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", cell[:200])).lower()
    name = re.sub(" ?(notify|event|args)", "", words).strip()
    return next((phase for phase, pattern in _PATTERN_BY_PHASE.items() if re.search(pattern, name)), None)


def _parse_phase(table: Table, cell: str) -> Phase:
    if phase := _match_phase(cell):
        return phase
    message = "is not a phase; use down, move, up or cancel, or --column phase=TITLE (or phase= for none)"
    raise table.make_error(table.columns["phase"].index(cell), "phase", message)


def _read_pressed(table: Table) -> list[bool | None]:
    """Returns each row's pen state: True if down, False if up, None if unrecognized."""
    cells = table.columns["contact"]
    if "tracking" in table.titles["contact"].lower():  # evdev's id is -1 after pointer-up
        return [cell != "-1" for cell in cells]
    is_mask = table.titles["contact"].lower() == "buttons"  # DOM bit mask, one bit per button
    states = {}
    for cell in set(cells):
        states[cell] = _IS_PRESSED.get(cell.lower(), (is_mask and cell.isdecimal()) or None)
    return [states[cell] for cell in cells]
