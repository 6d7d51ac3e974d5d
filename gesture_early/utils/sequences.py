"""Grouping and subsampling of sequences."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np


def group_by[Item, Key](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Returns the items of each key. Keys and items keep their input order."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def select_evenly[Item](items: Sequence[Item] | np.ndarray, max_count: int = 16) -> list[Item]:
    """Returns up to `max_count` evenly spaced items, so that all writers are represented."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(len(items), max_count), dtype=int)]
