"""Sets of slots as the bits of an integer, and sums over them.

One `&` or `^` handles every entry at once, so a word that is in all of them costs no more than
a rare one. A number per slot is held as planes: plane `i` is the set of slots whose bit `i` is 1.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from itertools import compress, count

_FLAGS = bytes.maketrans(b"01", b"\0\1")


def of(slots: Iterable[int], size: int) -> int:
    data = bytearray(size // 8 + 1)
    for slot in slots:
        data[slot >> 3] |= 1 << (slot & 7)
    return int.from_bytes(data, "little")


def flags(bits: int) -> bytes:
    """One byte, 0 or 1, for each slot up to the highest in the set."""
    return bin(bits)[:1:-1].encode().translate(_FLAGS)


def members(bits: int) -> list[int]:
    """The slots in a set, highest first."""
    if bits.bit_count() > 200:
        return list(compress(count(), flags(bits)))[::-1]
    slots = []
    while bits:
        slots.append(slot := bits.bit_length() - 1)
        bits ^= 1 << slot
    return slots


def add(planes: list[int], bits: int, amount: int) -> None:
    """Add `amount` to the number of each slot in `bits`. There must be enough planes for the sum."""
    place = 0
    while amount:
        if amount & 1:
            carry, index = bits, place
            while carry:
                plane = planes[index]
                planes[index] = plane ^ carry
                carry &= plane
                index += 1
        amount >>= 1
        place += 1


def at_least(planes: list[int], bits: int, least: int) -> int:
    """Those of `bits` whose number is `least` or more."""
    if least >> len(planes):
        return 0
    enough = bits
    for place, plane in enumerate(planes):
        enough = enough & plane if least >> place & 1 else enough | plane
    return enough & bits


def descending(groups: Iterable[tuple[list[int], int, float, int]]) -> Iterator[tuple[float, int, int]]:
    """From `(planes, slots, factor, label)`, give `(number * factor, label, slots)`, largest first.

    A best-first walk from the top plane down, so only the sets that are asked for are worked out.
    """
    heap = [
        (
            -((1 << len(planes)) - 1) * factor,
            order,
            (1 << len(planes)) - 1,
            len(planes),
            bits,
            planes,
            factor,
            label,
        )
        for order, (planes, bits, factor, label) in enumerate(groups)
        if bits
    ]
    heapq.heapify(heap)
    orders = count(-1, -1)
    while heap:
        _, _, most, place, bits, planes, factor, label = heapq.heappop(heap)
        if not place:
            yield most * factor, label, bits
            continue
        while place:
            place -= 1
            ones = bits & planes[place]
            if ones != bits:
                less = most - (1 << place)
                if not ones:
                    most = less
                    if heap and most * factor < -heap[0][0]:
                        break
                    continue
                heapq.heappush(
                    heap, (-less * factor, next(orders), less, place, bits ^ ones, planes, factor, label)
                )
                bits = ones
        heapq.heappush(heap, (-most * factor, next(orders), most, place, bits, planes, factor, label))
