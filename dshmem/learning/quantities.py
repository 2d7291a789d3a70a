"""The numbers in a text, in digits or in words, with their units."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: value for value, word in enumerate(_SMALL.split())}
_ENGLISH |= {word: value * 10 for value, word in enumerate(_TENS.split(), 2)}
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "兩": 2}
_POWERS = {"十": 10, "百": 100, "千": 1_000}

_SAME_UNITS = """
kb,kib mb,mib,兆 gb,gib tb,tib ms,millisecond,毫秒 s,sec,second,秒 min,minute,分钟 h,hr,hour,小时,个小时
day,天 week,周,星期 month,个月 year,年
"""
_UNITS = {name: group.partition(",")[0] for group in _SAME_UNITS.split() for name in group.split(",")}
_QUANTITY = re.compile(
    r"(?:(?P<digits>[0-9]+(?:\.[0-9]+)*)"
    rf"|\b(?P<english>{'|'.join(_ENGLISH)})\b|(?P<chinese>[{''.join(_DIGITS | _POWERS)}]{{1,12}}))"
    rf"(?:[ -]?(?:(?P<unit>{'|'.join(sorted(_UNITS, key=len, reverse=True))})s?(?![a-z])"
    r"|(?P<counted>[个次台条行份位倍层人核])))?",
    re.ASCII,
)


class _Quantity(NamedTuple):
    written: str
    number: str
    unit: str | None
    may_be_idiom: bool


def _chinese_value(numeral: str) -> int:
    total = digits = 0
    for character in numeral:
        if character in _POWERS:
            total, digits = total + (digits or 1) * _POWERS[character], 0
        else:
            digits = digits * 10 + _DIGITS[character]
    return total + digits


def _quantities(text: str) -> Iterator[_Quantity]:
    for found in _QUANTITY.finditer(re.sub(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))", "", text)):
        digits, english, chinese, unit, counted = found.groups()
        number = digits or str(_ENGLISH[english] if english else _chinese_value(chinese))
        # "no one", 统一 (uniformly) and 第三方 (third party) count nothing.
        may_be_idiom = not digits and (number in ("0", "1") or bool(chinese and not unit and not counted))
        yield _Quantity(found[0], number, _UNITS.get(unit), may_be_idiom)


def unsupported_quantities(fact: str, source: str) -> Iterator[str]:
    """The fact's numbers that `source` lacks, or has only with another unit. Both are in lower case."""
    said = {(found.number, found.unit) for found in _quantities(source) if found.written != "一"}
    numbers = {number for number, _ in said}
    for written, number, unit, may_be_idiom in _quantities(fact):
        is_said = not said.isdisjoint({(number, unit), (number, None)}) if unit else number in numbers
        if not is_said and not may_be_idiom:
            yield written
