"""Ordering entries whose scores are equal. Facts made from one template can tie in their thousands."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from dshmem.domain.entry import Entry
from dshmem.search import bitsets
from dshmem.search.corpus import Corpus

_MANY = 200
_FIRST_FEW = 16


class _Order(NamedTuple):
    prefer: Callable[[Entry], Any]
    version: int
    slots: list[int]


_orders: WeakKeyDictionary[Corpus, _Order] = WeakKeyDictionary()


def in_order(sets: list[tuple[Corpus, int]], prefer: Callable[[Entry], Any]) -> Iterator[tuple[Corpus, int]]:
    """The slots in `sets`, most preferred first. Slots depend on history, so the id has the last word."""
    streams = [_of_one(corpus, bits, prefer) for corpus, bits in sets if bits]
    if len(streams) == 1:
        return streams[0]
    return heapq.merge(*streams, key=lambda at: (prefer(entry := at[0].entry(at[1])), entry.id), reverse=True)


def _of_one(corpus: Corpus, bits: int, prefer: Callable[[Entry], Any]) -> Iterator[tuple[Corpus, int]]:
    entries, ids = corpus.entries, corpus.ids

    def key(slot: int) -> tuple[Any, str]:
        return prefer(entries[ids[slot]]), ids[slot]

    order = _orders.get(corpus)
    if bits.bit_count() < _MANY:
        slots = bitsets.members(bits)
        if len(slots) > 1:
            slots.sort(key=key, reverse=True)
        yield from ((corpus, slot) for slot in slots)
    elif order is None or order.prefer != prefer:
        # Sorting the whole corpus pays only if the same `prefer` comes again.
        _orders[corpus] = _Order(prefer, 0, [])
        slots = bitsets.members(bits)
        yield from ((corpus, slot) for slot in heapq.nlargest(_FIRST_FEW, slots, key))
        yield from ((corpus, slot) for slot in sorted(slots, key=key, reverse=True)[_FIRST_FEW:])
    else:
        if order.version != corpus.version:
            # Starting from the last order leaves the sort next to nothing to do.
            slots = [slot for slot in dict.fromkeys([*order.slots, *range(len(ids))]) if ids[slot]]
            order = _orders[corpus] = _Order(prefer, corpus.version, sorted(slots, key=key, reverse=True))
        flags = bitsets.flags(bits).ljust(len(ids), b"\0")
        yield from ((corpus, slot) for slot in compress(order.slots, map(flags.__getitem__, order.slots)))
