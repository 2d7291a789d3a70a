"""Turning text into the terms that are indexed and looked up."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import takewhile
from operator import add, eq
from pathlib import Path
from threading import get_ident
from typing import NamedTuple

import Stemmer

from dshmem.search.lexicon import ACRONYMS, BASE_FORMS, STOP_CHARACTERS, STOP_WORDS

# A word, or several joined as in an identifier, a path or a version. `C++` and `C#` keep their signs.
_COMPOUND = re.compile(r"[^\W_]+(?:[-_./:@\\'’]+[^\W_]+)*(?:(?:\+\+|#)(?![^\W\d]))?")
PART = re.compile(r"[^\W\d_]*+\d++(?:\.\d+)+|[^\W_]+(?:\+\+|#)?")
_HUMP = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"  # camelCase, HTTPServer
    r"|(?<=[^\W\d]{2})(?=\d)|(?<=\d)(?=[^\W\d]{2})|(?<=[^\W\d])(?=\d++\.)"  # utf8, 30min, v1.2; not s3
)
_CLITIC = re.compile(r"['’](?:s|t|d|m|re|ve|ll)$", re.IGNORECASE)
_LONGEST_TERM = 64
_TRADITIONAL_IN_GB2312 = frozenset("乾吒夥後徵拚捱摺於榘菸薹袷醣麴麽")


@cache
def unspaced() -> re.Pattern[str]:
    """A run of a script that does not put spaces between words: Thai, kana, Han or Hangul."""
    return re.compile("([\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]+)")


def is_unspaced(term: str) -> bool:
    return term >= "\u0e01" and unspaced().match(term) is not None


@cache
def _converter() -> Callable[[str], str]:
    import opencc

    # By full path, because a bare name is first looked for in the working directory.
    config = Path(opencc.__file__).parent / "clib" / "share" / "opencc" / "t2s.json"
    return cache(opencc.OpenCC(str(config) if config.is_file() else "t2s").convert)


def simplified(run: str) -> str:
    """Traditional characters as simplified ones, one by one, so that a word folds alike in any context."""
    # GB 2312 is the simplified character set: text within it need not wait for OpenCC to load.
    if len(run.encode("gb2312", "ignore")) == 2 * len(run) and _TRADITIONAL_IN_GB2312.isdisjoint(run):
        return run
    return "".join(map(_converter(), run))


@lru_cache(maxsize=16)
def _stemmer(language: str, _thread: int) -> Stemmer.Stemmer:
    """One for each thread, as a stemmer is not safe to share."""
    return Stemmer.Stemmer(language, 0)


def _stem(word: str) -> str:
    return str(_stemmer("russian" if "а" <= word[-1] <= "я" else "english", get_ident()).stemWord(word))


def _fold(word: str) -> str:
    """Without case or accents. `й` is a letter of its own, which the Russian stemmer needs."""
    word = word.casefold()
    if word.isascii():
        return word
    return "".join(c if c == "й" or c > "\u04ff" else unicodedata.normalize("NFD", c)[0] for c in word)


def _stems(words: list[str]) -> list[str]:
    kept = [folded for word in words if (folded := _fold(word)) not in STOP_WORDS or word in ACRONYMS]
    return [_stem(BASE_FORMS.get(word, word)[:_LONGEST_TERM]) for word in kept]


@lru_cache(maxsize=1 << 14)
def _analyse(chunk: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The stems in a stretch without spaces, and its compounds as written."""
    if chunk.isalpha() and (chunk.islower() or chunk.istitle()):
        return tuple(_stems([chunk])), ()
    stems: list[str] = []
    compounds: list[str] = []
    for found in _COMPOUND.findall(chunk):
        compound = _CLITIC.sub("", found)
        parts = PART.findall(compound)
        for part in parts:
            humps = _HUMP.split(part)
            stems += _stems([part, *humps] if len(humps) > 1 else humps)
            if len(humps) > 2 and humps[-1][0].isdigit():  # MySQL8 is MySQL too
                stems += _stems(["".join(humps[:-1])])
        if len(parts) > 1:
            compounds.append(_fold(compound)[:_LONGEST_TERM])
    return tuple(stems), tuple(compounds)


class Parts(NamedTuple):
    """A text as stems without stop words, compounds, and runs of unspaced script."""

    stems: list[str]
    compounds: list[str]
    runs: list[str]

    def packed(self) -> str:
        """For keeping: reading this back needs no stemming or character conversion."""
        return "\n".join(map(" ".join, self))

    @classmethod
    def unpacked(cls, packed: str) -> Parts:
        return cls(*map(str.split, packed.split("\n")))

    def terms(self) -> set[str]:
        """Every term that finds the text."""
        terms = {*self.stems, *self.compounds}
        for run in self.runs:
            terms.update(run, bigrams(run))
        return terms

    def length(self) -> int:
        """In words."""
        return len(self.stems) + (sum(map(len, self.runs)) + 1) // 2

    def content_words(self) -> set[str]:
        """The stems; for Chinese, Japanese and Korean, pairs of characters."""
        words = set(self.stems)
        for run in self.runs:
            words.update(bigrams(run) or run)
        return words - _stop_terms() if self.runs else words


def split(text: str) -> Parts:
    runs: list[str] = []
    if not text.isascii():
        pieces = unspaced().split(unicodedata.normalize("NFKC", text))
        text, runs = " ".join(pieces[::2]), [simplified(run) for run in pieces[1::2]]
    stems: list[str] = []
    compounds: list[str] = []
    for some_stems, some_compounds in map(_analyse, text.split()):
        stems += some_stems
        compounds += some_compounds
    return Parts(stems, compounds, runs)


def words_in_order(text: str) -> list[str]:
    """Every word, unstemmed and stop words included; each character of an unspaced script is one."""
    if not text.isascii():
        normal = unicodedata.normalize("NFKC", text)
        text = unspaced().sub(lambda run: f" {' '.join(simplified(run[0]))} ", normal)
    return _COMPOUND.findall(text.casefold())


def common_start(first: Sequence[str], second: Sequence[str]) -> int:
    """How many letters, or words, two sequences begin with alike."""
    return sum(takewhile(bool, map(eq, first, second)))


def bigrams(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


@cache
def _stop_terms() -> set[str]:
    return {first + second for first in STOP_CHARACTERS for second in (*STOP_CHARACTERS, "")}


def content_words(text: str) -> set[str]:
    return split(text).content_words()
