"""How alike two facts are."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from dshmem.domain.entry import Entry
from dshmem.search.tokens import content_words


def resemblance(a: str, b: str) -> float:
    first, second = content_words(a), content_words(b)
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def near_duplicates(entries: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    return [(a, b) for a, b in combinations(entries[:200], 2) if resemblance(a.text, b.text) >= 0.8][:50]
