"""Values so plainly secret that a label anywhere near them is enough, whatever the grammar."""

from collections.abc import Iterator

from dshmem.credentials.labels import Label
from dshmem.credentials.scan import Finding, regex
from dshmem.credentials.values import is_stand_in, looks_generated, read_value

_REACH_BEFORE = 60
_REACH_AFTER = 120
# A word with a digit in it, starting where a value could start.
_CANDIDATE = r"""(?<![!#-&)+-_a-~])(?=[!-~]{0,60}\d)[A-Za-z0-9][!#-&*+\--9<-_a-~]{7}"""
_PUBLIC_BEFORE = (
    r"(?:ids?|public|pub|publishable|site|ssh-\w+|hash|digest|checksum|fingerprint|commit|nonce|cursor|version"
    r"|user(?:name)?|address|contract|公钥|指纹|哈希|编号|地址|用户名|логин|отпечаток|хеш|хэш)"
    r"(?:\W{0,4}(?:key|is|是|为)){0,2}\W{0,5}$"
)
# An @ or # also occurs in addresses, pinned packages and issue references.
_NOT_A_PASSWORD = r"[^@]+@(?:[\w-]+\.|v\d|[a-z][a-z\d-]*$|\d{1,2}$)|(?:[a-z/_-]+|[A-Z]+)[#!]\d+$|.*[/=]"


def find_nearby(text: str, lowered: str, label: Label, kind: str) -> Iterator[Finding]:
    if label.sort == "pin" or label.word in {"pass", "passwords", "доступ"}:
        return
    start, end = max(0, label.start - _REACH_BEFORE), label.end + _REACH_AFTER
    start = max(start, text.rfind("\n", start, label.start))
    if (line_end := text.find("\n", label.end, end)) >= 0:
        end = line_end
    if not any(digit in text[start:end] for digit in "0123456789"):
        return
    for match in regex(_CANDIDATE).finditer(text, start, end):
        value = read_value(text, match.start())
        if not value or is_stand_in(value.text):
            continue
        is_secret = _is_key(value.text) or (
            label.sort in {"password", "account"} and is_plainly_password(value.text)
        )
        if is_secret and not regex(_PUBLIC_BEFORE).search(lowered, max(0, value.start - 32), value.start):
            yield value.finding(text, kind)


def _is_key(word: str) -> bool:
    """Both cases are asked for, which leaves out hashes and UUIDs; a `cus_` prefix marks an object's id."""
    is_plain = regex(r"(?![a-z]{2,8}_|sha\d)(?=.*[a-z])(?=.*[A-Z])[\w+/.-]{24,}+=*$").match(word)
    return bool(is_plain) and looks_generated(word)


def is_plainly_password(word: str) -> bool:
    """Whether nothing but a password would be spelled this way."""
    if regex(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9]{12,}+$").match(word):
        return looks_generated(word, 12)
    is_mixed = regex(r"(?=.*[A-Za-z]{2})(?=.*\d)[\w.-]+[!@#$%^&*][\w!@#$%^&*.-]*$").match(word)
    return bool(is_mixed) and not regex(_NOT_A_PASSWORD).match(word)
