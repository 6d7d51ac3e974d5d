"""Formats counts and user-supplied names for messages."""


def format_count(count: int, noun: str) -> str:
    """Formats `count` with the singular or plural of `noun`: "1 class", "5,280 recordings"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def escape_label(name: str, width: int = 40) -> str:
    """Escapes non-printable characters, such as terminal controls, and truncates to `width` characters."""
    escaped = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name[: width + 1])
    return escaped if len(escaped) <= width else escaped[: width - 3] + "..."
