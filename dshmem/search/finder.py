"""Searching the tiers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from dshmem.domain.entry import Entry
from dshmem.search.corpus import Corpus
from dshmem.search.ranking import ranked
from dshmem.search.similarity import resemblance


class Finder:
    def __init__(self, model: str | None, *, background: bool, warn: Callable[[str], None]) -> None:
        self._model = model

    def prepare(self, corpora: Sequence[Corpus]) -> None:
        """Start loading the model and indexing."""

    def save(self) -> None:
        """Write the vectors."""

    def search(
        self,
        query: str,
        corpora: Sequence[Corpus],
        limit: int,
        accept: Callable[[Entry], bool],
        prefer: Callable[[Entry], Any],
    ) -> list[Entry]:
        found = (e for _, ties in ranked(query, corpora) for e in sorted(ties, key=prefer, reverse=True))
        return list(islice(filter(accept, found), limit))

    def similar(
        self, text: str, corpora: Sequence[Corpus], accept: Callable[[Entry], bool], limit: int = 3
    ) -> list[Entry]:
        found = self.search(text, corpora, limit, accept, lambda entry: entry.id)
        return [entry for entry in found if resemblance(text, entry.text) >= 0.5]
