"""Find and mask credentials in text."""

import re
from typing import NamedTuple

MASK = "[REDACTED]"


class Finding(NamedTuple):
    start: int
    end: int
    kind: str


def find(text: str, *, long_hex: bool = False) -> list[Finding]:
    pattern = r"\b(?:sk-|gh[pousr]_)[\w-]{16,}|(?:密码是|password[=:]) ?([!-Z_-~]{6,})"
    return [Finding(*m.span(m.lastindex or 0), "credential") for m in re.finditer(pattern, text)]


def mask(text: str, *, long_hex: bool = False) -> str:
    for start, end, _ in reversed(find(text, long_hex=long_hex)):
        text = text[:start] + MASK + text[end:]
    return text
