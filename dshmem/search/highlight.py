"""Where a query matches a text."""

from __future__ import annotations

import re

from dshmem.search.tokens import content_words


def matches(query: str, text: str) -> list[tuple[int, int]]:
    wanted = content_words(query)
    return [word.span() for word in re.finditer(r"\w+", text) if content_words(word[0]) & wanted]
