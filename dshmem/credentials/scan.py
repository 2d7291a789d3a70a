"""What every rule shares: the finding, lazy patterns and substring triggers."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

MASK = "[REDACTED]"


class Finding(NamedTuple):
    """Where one secret value lies, without its label."""

    start: int
    end: int
    kind: str


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compile on first use: most runs never meet a rule's trigger."""
    return re.compile(pattern)


def lower_in_place(text: str) -> str:
    """Lower-case `text` and keep its offsets; the Turkish dotted I alone would become two characters."""
    return text.replace("İ", "I").lower()


def present(triggers: Iterable[str], text: str) -> list[str]:
    return [trigger for trigger in triggers if trigger in text]


def positions(needle: str, text: str) -> Iterator[int]:
    at = text.find(needle)
    while at >= 0:
        yield at
        at = text.find(needle, at + len(needle))
