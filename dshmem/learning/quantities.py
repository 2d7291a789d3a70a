"""The numbers in a text, in digits or in words, with their units."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

_SMALL = """
zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: value * 10 for value, word in enumerate(_TENS.split(), 2)},
    **{digit: value for value, digit in enumerate("零一二三四五六七八九")},
    **dict.fromkeys(("twice", "两", "兩", "双", "雙"), 2),
}
# These multiply the digit before them; the others, everything before them.
_POWERS = {"十": 10, "百": 100, "hundred": 100, "千": 1_000}
_LARGE_POWERS = {"thousand": 1_000, "万": 10_000, "萬": 10_000, "million": 10**6, "亿": 10**8}

_SAME_UNITS = """
kb,kib mb,mib,兆 gb,gib tb,tib ms,millisecond,毫秒 s,sec,second,秒 min,minute,分钟 h,hr,hour,小时,个小时
day,天 week,周,星期 month,个月 year,年
"""
_UNITS = {name: group.partition(",")[0] for group in _SAME_UNITS.split() for name in group.split(",")}

_WORD = "|".join(rf"\b{word}\b" if word.isascii() else word for word in _VALUES | _POWERS | _LARGE_POWERS)
_POWER = "|".join(_POWERS | _LARGE_POWERS)
_QUANTITY = re.compile(
    rf"(?P<numeral>(?P<digits>[0-9]+(?:\.[0-9]+)*)(?: ?(?P<power>{_POWER}))?"
    rf"|(?:{_WORD})(?:[ -]?(?:{_WORD})){{0,12}})"
    rf"(?:[ -]?(?:(?P<unit>{'|'.join(sorted(_UNITS, key=len, reverse=True))})s?(?![a-z])"
    r"|(?P<counted>[个次台条行份位倍层人核点])))?",
    re.ASCII,
)


class _Quantity(NamedTuple):
    written: str
    number: str
    unit: str | None
    may_be_idiom: bool


def _spelled_value(numeral: str) -> int:
    total = section = digits = 0
    for word in re.findall(r"[a-z]+|[^ -]", numeral):
        if word in _LARGE_POWERS:
            total, section, digits = total + (section + digits or 1) * _LARGE_POWERS[word], 0, 0
        elif word in _POWERS:
            section, digits = section + (digits or 1) * _POWERS[word], 0
        else:
            digits += _VALUES[word]
    return total + section + digits


def _quantities(text: str) -> Iterator[_Quantity]:
    for found in _QUANTITY.finditer(re.sub(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))", "", text)):
        numeral, digits, power, unit, counted = found.groups()
        number = digits or str(_spelled_value(numeral))
        if power and digits.count(".") < 2:
            number = f"{Decimal(digits) * _spelled_value(power):.0f}"
        # "no one", 统一 (uniformly) and 第三方 (third party) count nothing.
        may_be_idiom = not digits and (number in ("0", "1") or not (numeral.isascii() or unit or counted))
        yield _Quantity(found[0], number, _UNITS.get(unit), may_be_idiom)


def unsupported_quantities(fact: str, source: str) -> Iterator[str]:
    """The fact's numbers that `source` lacks, or has only with another unit. Both are in lower case."""
    said = {(found.number, found.unit) for found in _quantities(source) if found.written != "一"}
    numbers, has_units = {number for number, _ in said}, any(unit for _, unit in said)
    for written, number, unit, may_be_idiom in _quantities(fact):
        is_said = not said.isdisjoint({(number, unit), (number, None)}) if unit else number in numbers
        # "one day" may stand for "daily", but not for "7 days".
        if not is_said and (not may_be_idiom or (unit and has_units)):
            yield written
