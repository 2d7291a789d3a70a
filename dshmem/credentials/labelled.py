"""Secrets known by their label: assignments, sentences and table columns."""

from collections.abc import Iterator

from dshmem.credentials.labels import Label, find_labels
from dshmem.credentials.scan import MASK, Finding, regex
from dshmem.credentials.values import (
    Value,
    is_literal,
    is_name,
    looks_generated,
    looks_like_password,
    read_value,
)

_KINDS = {"password": "password", "pin": "PIN", "account": "password"}

# All patterns below see lower-cased text, start at a label's end and stop where the value begins.
_SUFFIX = r"(?:[_.-]?(?:\d{1,2}|prod|production|dev|test|staging|live|old|new|value|b64|base64|plain))?"
_ASSIGNMENT = (
    _SUFFIX + r"""(?:(?:\\?["'`*\]】」]){0,4}+[ \t]{0,40}+"""
    r"(?::[ ]?&?(?:str|string)[ ]?=|string[ ]=|:=|=>|\?=|:-|[=:：＝](?!=))(?:\*\*(?=\s))?[ \t　]{0,40}+"
    r"""(?:[brf](?=["']))?"""
    r"|>\s{0,40}+(?:<!\[cdata\[)?(?=[^<]{1,200}+(?:</|$))"
    r"""|["']?,?\s{1,40}+["']?value["']?[ ]?[:=][ ]?|["']>|</(?:key|name)>\s{0,40}+<(?:string|value)>)"""
)
_LOOSE_ASSIGNMENT = (
    r"""["']?,[ ]?(?:default=)?(?=["'][^"'\n]{1,160}+["']\))|\((?=["'])|["']\)[ ](?:or|\|\||\?\?)[ ]"""
    r"|[`*]{0,3}+[ ]{0,40}+\|[ ]{0,40}+"
    r"|[`*]{0,3}+[:：]\**+[ ]?[|>]?-?(?:\r?\n){1,2}(?:```\w{0,9}\n)?[ \t]{0,40}+"
)
_FIELD_END = r"""[ \t]{0,40}+(?:$|[\r\n,;|}&#<"'`)，。；（]|\.(?:\s|$)|\\n|-{1,2}\w)"""

# One step along a sentence: a joining mark, a run of Chinese, or a word.
_STEP = (
    r"""(?:[ \t　,，()（）]|(?<=\S)["'`*]{1,3}+(?![!-~]))*+"""
    r"""(?:(?P<mark>[:：=—–→]|->|-(?=[ ]))\**(?=[ ])|(?P<tight>[:：=—→])|(?P<word>[^\s\w,，。；;！？、]{0,3}+"""
    r"""(?:[a-zа-яё0-9](?:[!#-&*+\--9<-_a-~а-яё]|:(?=\d+\b)){0,80}+|(?P<chinese>[^\W\x00-\u04ff]{1,24}+))))"""
)
_LINKS = frozenset(
    {"is", "was", "are", "be", "it's", "becomes", "became", "remains", "reads", "equals", "это"}
)
_FILLERS = frozenset(
    {"now", "still", "currently", "just", "simply", "always", "actually", "literally", "also"}
)
_CHANGE = r"\b(?:set|reset|chang|rotat|updat|switch|default)\w{0,4}\b"
# What may follow an English label while the sentence is still about the secret itself.
_CONTINUES = (
    r"(?:for|of|on|to|in|at|from|we|i|you|that|which|used|has|had|have|will|should|got|here|there|he|she)$"
)
_CHINESE_LINK = r"(?:[是为為成用]|改|设置?|設定?|填写?|输入|如下|即)了?$"
# With these the sentence has moved on to where the secret is kept, or to some property of it.
_OTHER_SUBJECT = (
    r"^(?:stored|kept|lives?|saved|hashed|encrypted|named|called|see|ask|expires?|commit|id|fingerprint|hash"
    r"|and|but|because|since|when|if|not|user(?:name)?:|port|version|ticket)$"
    r"|^(?:хран|леж|хеш|хэш|шифр|длин|коммит|ист[её]к|спрос|отпечат|верси|запис|описан|см$|не$|и$|через$|в$)"
    r"|[长長]度|算法|文件|字段|欄位|策略|[规規][则則]|加密|哈希|有效期|[过過]期|存|放在|提交|名[称稱字]|版本|格式"
    r"|端口|地址|路径|接口|页面|模块|服务|工具|管理器|指纹|至少|不|[见見]|工单|方式|类型|前缀|分支|功能|用户名|[账帐帳][号號]"
)
_VALUE_FIRST = (
    r"""(\S{6,120}?)[ ]?(?:(?:is|as)[ ](?:the|my|our|your|its|a)[ ](?:[\w-]{1,20}[ ]){0,2}"""
    r"|(?:是|作为|作為)[^\W\x00-\u04ff]{0,8}|(?:—[ ]это|—|как|в[ ]качестве)[ ])$"
)
_ACCOUNT_NAME = r"""["'`]?[a-z][\w.@-]{0,40}+["'`]?(?:[ ]?/[ ]?|:)(?!/)"""
_LONGEST_SENTENCE = 12


def find_labelled(text: str, lowered: str) -> Iterator[Finding]:
    columns: list[Label] = []
    last = Finding(0, 0, "")
    for label in find_labels(text, lowered):
        if last.start <= label.start < last.end:
            continue
        value = _assigned(text, lowered, label) or _stated(text, lowered, label)
        if value := value or _stated_first(text, lowered, label):
            last = value.finding(text, _kind(label))
            yield last
        if label.sort != "account" and "|" in text[label.end : label.end + 8]:
            columns.append(label)
    yield from _in_columns(text, columns)


def _kind(label: Label) -> str:
    return _KINDS.get(label.sort) or ("token" if label.word.startswith(("token", "токен")) else "secret key")


def _speaks_for_itself(value: str, label: Label) -> bool:
    """Whether the value looks secret enough to need no more than a label nearby."""
    match label.sort:
        case "pin":
            return value.isdigit() and 4 <= len(value) <= 8 and label.word != "pin"
        case "password":
            return looks_like_password(value) and not is_name(value)
        case "secret":
            return looks_generated(value, 10) or _is_strong(value)
        case "hint":
            return looks_generated(value, 18) and ":" not in value
        case "account":
            return looks_generated(value, 24) and label.word.startswith("cred")


def _is_strong(value: str) -> bool:
    mixed = not value.islower() and not value.isupper()
    return len(value) >= 10 and mixed and looks_like_password(value) and not is_name(value)


def _assigned(text: str, lowered: str, label: Label) -> Value | None:
    if (match := regex(_ASSIGNMENT).match(lowered, label.end)) and (value := read_value(text, match.end())):
        if label.sort == "account" and (password := _after_account_name(text, lowered, match.end(), label)):
            return password
        if _speaks_for_itself(value.text, label) or _fills_field(text, value, label):
            return _after_account_name(text, lowered, match.end(), label) or value
    if (match := regex(_LOOSE_ASSIGNMENT).match(lowered, label.end)) and (
        value := read_value(text, match.end())
    ):
        return value if _speaks_for_itself(value.text, label) else None
    return None


def _fills_field(text: str, value: Value, label: Label) -> bool:
    """Whether an assigned value is the secret although it could be a word."""
    if label.sort in {"hint", "account"} or not is_literal(value.text):
        return False
    name = text[label.start : label.end]
    is_compound = text[label.start - 1 : label.start] in {"_", "."}
    is_variable = name.isupper() and (is_compound or text[label.end] == "=")
    if label.sort == "pin":
        return value.text.isdigit() and 4 <= len(value.text) <= 8
    if is_name(value.text) and not (is_variable and "." not in value.text and "_" not in value.text):
        return False
    if label.sort == "secret":
        if len(value.text) < 8 or value.text.isdigit():
            return False
        return is_variable or (looks_like_password(value.text) and (value.quoted or value.text.isalnum()))
    if (label.word == "pass" and not is_compound and not value.quoted) or len(value.text) < 4:
        return False
    if value.quoted:
        # A phrase that starts like a sentence, or speaks of the password, is a form's message.
        return not regex(r"(?i:password|парол)|^[A-Z][a-z]++ [a-z]").search(value.text)
    is_tight = text[label.end : value.start] == "="
    return is_tight or bool(regex(_FIELD_END).match(text, value.end))


def _after_account_name(text: str, lowered: str, at: int, label: Label) -> Value | None:
    """The second half of `admin / password`."""
    if label.sort not in {"account", "password"} or not (name := regex(_ACCOUNT_NAME).match(lowered, at)):
        return None
    before = lowered[max(0, label.start - 12) : label.start]
    if label.sort == "password" and not regex(
        r"(?:user|name|login|логин|[号號名户])\W{0,3}[和与及и]? ?$"
    ).search(before):
        return None
    value = read_value(text, name.end())
    if not value or not looks_like_password(value.text) or "/" in value.text:
        return None
    # Lower-case words with hyphens are branches, images and hosts.
    return (
        None
        if label.sort == "account" and regex(r"[a-z\d]++[-._][a-z\d._-]++$|\d++$").match(value.text)
        else value
    )


def _stated(text: str, lowered: str, label: Label) -> Value | None:
    """Walk the sentence after the label for a value that a link such as "is" ties to it."""
    at = label.end
    if lowered[at : at + 1] in set("_-/.@}]>%$#"):
        return None
    linked = True
    is_russian = "а" <= label.word[0] <= "я"
    for step_number in range(_LONGEST_SENTENCE):
        step = regex(_STEP).match(lowered, at)
        start = step.start(step.lastgroup or 0) if step else at
        if not step or text.startswith(MASK, start):
            return None
        at, word = step.end(), step["word"]
        if word is None:
            linked = True
            continue
        if value := _value_in_sentence(text, lowered, start, label, linked=linked, adjacent=step_number == 0):
            return value
        if word.endswith((".", "!", "?")) or regex(_OTHER_SUBJECT).search(word):
            return None
        if step_number == 0 and not (is_russian or step["chinese"] or _continues(word, step[0], label)):
            return None
        linked = _links(word, lowered[max(0, label.start - 40) : at], linked=linked) or (
            is_russian and _ends_russian_phrase(word)
        )
    return None


def _ends_russian_phrase(word: str) -> bool:
    """Russian needs no verb, so a value may follow any word but a preposition."""
    return word not in {"от", "для", "к", "у", "из", "с", "по", "сервера", "хоста"}


def _continues(word: str, step: str, label: Label) -> bool:
    if label.sort == "account" or word in _LINKS or word in _FILLERS or step.lstrip()[0] in "(（":
        return True
    return bool(regex(_CONTINUES).match(word) or regex(_CHANGE).match(word))


def _links(word: str, sentence: str, *, linked: bool) -> bool:
    if word in {"to", "as"}:
        return bool(regex(_CHANGE).search(sentence))
    if not word.isascii() and regex(_CHINESE_LINK).search(word):
        return True
    return word in _LINKS or (linked and word in _FILLERS)


def _value_in_sentence(
    text: str, lowered: str, at: int, label: Label, *, linked: bool, adjacent: bool
) -> Value | None:
    if (linked or label.sort == "account") and (password := _after_account_name(text, lowered, at, label)):
        return password
    if not linked or not (value := read_value(text, at)):
        return None
    name = text[label.start : label.end]
    if label.sort == "pin":
        is_code = value.text.isdigit() and 4 <= len(value.text) <= 8
        return value if is_code and name not in {"pin", "Pin"} else None
    if label.sort != "password":
        return value if _speaks_for_itself(value.text, label) else None
    before = text[max(0, label.start - 24) : label.start]
    is_option = adjacent and text[label.end] == " " and regex(r"(?:^|\s)--[a-z-]*+$|require$").search(before)
    if label.word == "pass" and not is_option and not before.endswith(("_", "store", "key", "-")):
        return value if _is_strong(value.text) else None
    if _speaks_for_itself(value.text, label):
        return value
    if not is_literal(value.text) or is_name(value.text):
        return None
    return value if _is_plain_password(text, value, adjacent=adjacent, is_option=bool(is_option)) else None


def _is_plain_password(text: str, value: Value, *, adjacent: bool, is_option: bool) -> bool:
    """Whether a value made of plain words is set apart from the sentence around it."""
    if value.quoted:
        return not adjacent or text[value.start - 1] == "'" or is_option
    if not regex(_FIELD_END).match(text, value.end):
        return False
    if is_option:
        return value.text not in {"flag", "option", "argument", "instead"}
    # A Latin word closing a Chinese or Russian statement is no part of its grammar.
    if regex(r"(?:[是为為]|[а-я] ?[:—]) ?$").search(text[max(0, value.start - 5) : value.start]):
        return value.text.islower() or value.text.isdigit()
    is_passphrase = regex(r"[A-Za-z]{3,}+(?:-[A-Za-z]{3,}+){3,}+$").match(value.text)
    return not adjacent and bool(
        is_passphrase or value.text in {"admin", "root", "postgres", "qwerty", "guest"}
    )


def _stated_first(text: str, lowered: str, label: Label) -> Value | None:
    """The value in "use X as the password"."""
    window = max(0, label.start - 160)
    if label.sort not in {"password", "secret"} or not regex(r"is |as |[是为為—]|как |качестве").search(
        lowered, max(0, label.start - 40), label.start
    ):
        return None
    match = regex(r"(?<![!-~])(?=[!-~«“])" + _VALUE_FIRST).search(lowered, window, label.start)
    value = read_value(text, match.start()) if match else None
    is_head_noun = regex(r"[ ](?:for|of|on|to|when|and|от|для)\b|[^\w ]|$").match(lowered, label.end)
    return (
        value if value and is_head_noun and (_is_strong(value.text) or looks_generated(value.text)) else None
    )


def _in_columns(text: str, headings: list[Label]) -> Iterator[Finding]:
    """Values in the column of a Markdown table that a label heads."""
    for label in headings:
        # Bounded, so that one endless row of labels costs linear time.
        rule = regex(r"[^\n]{0,400}+\n[ |:]{0,8}+-[-|: ]{2,400}+\r?\n").match(text, label.end)
        if not rule:
            continue
        column = text[max(0, label.start - 400) : label.start].rpartition("\n")[2].count("|")
        cell = regex(rf"(?:[^|\n]*+\|){{{column}}}[ ]*+")
        at = rule.end()
        while (row := regex(r"(?![ |:]*+--)[^|\n]*+\|[^\n]*+\n?").match(text, at)) and (
            found := cell.match(text, at)
        ):
            value = read_value(text, found.end())
            if value and _speaks_for_itself(value.text, label):
                yield value.finding(text, _kind(label))
            at = row.end()
