"""Scoring entries by the words they share with a query."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from dshmem.domain.entry import Entry
from dshmem.search import bitsets
from dshmem.search.corpus import Corpus, class_length
from dshmem.search.tokens import index_terms


def ranked(query: str, corpora: Sequence[Corpus]) -> Iterator[tuple[float, list[Entry]]]:
    size = sum(map(len, corpora))
    weights = {}
    for term in index_terms(query)[0]:
        if df := sum(len(c.postings.get(term, "")) for c in corpora):
            weights[term] = math.ceil(8 * math.log(1 + (size - df + 0.5) / (df + 0.5)))
    groups = []
    for label, corpus in enumerate(corpora):
        planes, found = [0] * sum(weights.values()).bit_length(), 0
        for term, weight in weights.items():
            bitsets.add(planes, bits := corpus.bits(term), weight)
            found |= bits
        groups += [
            (planes, found & b, class_length(k) ** -0.2, label) for k, b in corpus.length_classes.items()
        ]
    from itertools import groupby

    for score, ties in groupby(bitsets.descending(groups), lambda group: group[0]):
        yield score, [entry for _, label, bits in ties for entry in corpora[label].entries_in(bits)]
