"""Indexed words that a query word may stand for: longer, shorter, related or misspelt ones.

They are found in the vocabulary, which grows far more slowly than the entries do.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from dshmem.search.tokens import common_start, is_unspaced

_SHORTEST = 3
_PROBE = 4
# Words that agree this far count as related, so only a slip before this point needs guessing.
_ROOT = 5
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_CYRILLIC = "абвгдежзийклмнопрстуфхцчшщъыьэюя"

TYPO = 0.7


def _is_version(term: str) -> bool:
    return term[0].isdigit() and term.replace(".", "").isdigit()


def has_variants(term: str) -> bool:
    """Whether a term belongs in the vocabulary."""
    if term.isalpha():
        return len(term) >= _SHORTEST and not is_unspaced(term)
    return "." in term and _is_version(term)


def _lines_with(vocabulary: str, piece: str) -> Iterator[str]:
    end = 0
    while (found := vocabulary.find(piece, end)) >= 0:
        end = vocabulary.index("\n", found + 1)
        yield vocabulary[vocabulary.rindex("\n", 0, found + 1) + 1 : end]


def likeness(word: str, other: str) -> float:
    """How well the indexed stem `other` stands for the query's stem `word`, from 0 to under 1."""
    if _is_version(word):
        return 0.8 if other.startswith(word + ".") else 0.0
    if not (word.isalpha() and other.isalpha()) or word == other or len(word) < _SHORTEST:
        return 0.0
    if word in other:
        factor, shared = (0.8 if other.startswith(word) else 0.6), len(word)
        if shared == _SHORTEST:
            factor = 0.5 if other.startswith(word) or other.endswith(word) else 0.0
    elif other[:_PROBE] == word[:_PROBE]:
        shared = common_start(word, other)
        # Four letters begin too many longer words (port, Portugal) to find an entry by themselves.
        factor = (0.8 if shared == len(other) else 0.7) if shared >= _ROOT else 0.55 * (shared == len(other))
    else:
        return 0.0
    return factor * math.sqrt(shared / max(len(word), len(other)))


def related(word: str, vocabulary: str) -> dict[str, float]:
    """The words of a vocabulary that have some likeness to `word`."""
    if _is_version(word):
        piece = f"\n{word}."
    elif has_variants(word):
        piece = word[:_PROBE]
    else:
        return {}
    return {other: share for other in _lines_with(vocabulary, piece) if (share := likeness(word, other))}


def respellings(word: str) -> list[str]:
    """What `word` would be without one slip. Short words get few, as most of theirs are other words."""
    if len(word) < _PROBE or not word.isalpha():
        return []
    letters = _LATIN if word.isascii() else _CYRILLIC
    cuts = [(word[:i], word[i:]) for i in range(min(len(word), _ROOT))]
    guesses = [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1]
    if len(word) > _PROBE:
        for head, tail in cuts[len(word) <= _ROOT :]:
            guesses.append(head + tail[1:])
            guesses += [head + letter + rest for rest in (tail, tail[1:]) for letter in letters]
    return guesses
