"""Decide locally whether a finished turn is worth a model call that extracts long-term facts.

Many lasting facts have no cue word, so each clause is scored: signs of a general statement count for it,
signs of the task at hand count against it, and a few neighbouring clauses add up.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dshmem.learning import cues_en, cues_zh
from dshmem.learning.prose import own_prose


class Verdict(NamedTuple):
    run: bool
    reasons: tuple[str, ...]
    opted_out: bool


class _Evidence(NamedTuple):
    score: int
    reasons: frozenset[str]


_REASONS = ("explicit", "correction", "preference", "decision", "constraint", "retraction")
_THRESHOLD = 3
_NEIGHBOURS = 3
# People say what lasts at the start or the end of a long message; the middle is not scored.
_SCORED_AT_EACH_END = 10_000

# Cue groups that are enough alone, with their weight and the reason they give.
_STRONG = {
    "EXPLICIT": (8, "explicit"),
    "RETRACTION": (5, "retraction"),
    "STANDING": (4, "preference"),
    "PREFERENCE": (4, "preference"),
    "PERSON": (4, "preference"),
    "DECISION": (4, "decision"),
    "RULE": (4, "constraint"),
}
# Signs of a general statement, which count only in company.
_WEAK = {
    "DECLARATIVE": (2, None),
    "STATEMENT": (1, None),
    "MANNER": (2, "preference"),
    "PLATFORM": (1, None),
    "TEAM": (2, None),
    "HABIT": (1, None),
    "AUTHORITY": (1, "constraint"),
    "OBLIGATION": (1, "constraint"),
    "CONTRAST": (1, "correction"),
    "REBUKE": (1, "correction"),
}
# These discount their own clause. A standing order is still an order and may well mention failures,
# so only the first pair applies to a strong cue.
_ON_SCREEN = {"DEICTIC": 1, "INTERFACE": 1}
_CHORE = {"TASK": 2, "BUG_REPORT": 3, "FEATURE_REQUEST": 3}
# These discount every clause of their sentence.
_PASSING = {"TEMPORARY": 2, "SLIP": 2, "SMALL_TALK": 1, "UNDECIDED": 9}

_QUOTED = r'`[^`\n]{1,300}+`|"[^"\n]{1,80}+"|“[^”\n]{1,80}+”|「[^」\n]{1,80}+」|https?://[!-~]++'
_SENTENCE_END = r"(?<=[。！？\n])|(?<=[.!?])(?=\s|[^ -~])"
_CLAUSE_END = r"[，；：、—…()（）]|[,;:](?!\d)| - "
_PUNCTUATION = " \t\n.!?。！？~～*-•"


def judge(message: str) -> Verdict:
    """Judge the person's raw message."""
    prose = own_prose(message)
    # A request for privacy after an unmarked or unclosed paste is cut with it, and must still be honoured.
    whole_and_last_line = {message, message.rstrip().rpartition("\n")[2]}
    wider = (own_prose(text, doubtful_too=True) for text in whole_and_last_line)
    if any(map(_opts_out, {prose, *wider})):
        return Verdict(run=False, reasons=("opted-out",), opted_out=True)
    if len(prose) > 2 * _SCORED_AT_EACH_END:
        prose = f"{prose[:_SCORED_AT_EACH_END]}\n{prose[-_SCORED_AT_EACH_END:]}"
    evidence = [item for sentence in _sentences(prose) for item in _weigh_sentence(sentence)]
    found: set[str] = set()
    for start in range(len(evidence)):
        window = [item for item in evidence[start : start + _NEIGHBOURS] if item.score > 0]
        if sum(item.score for item in window) >= _THRESHOLD:
            # A plain fact about the project is something later work has to fit.
            found.update([reason for item in window for reason in item.reasons] or ["constraint"])
    return Verdict(bool(found), tuple(reason for reason in _REASONS if reason in found), opted_out=False)


@cache
def _cue(group: str) -> re.Pattern[str]:
    english, chinese = (
        "|".join(line.strip() for line in getattr(language, group).strip().splitlines())
        for language in (cues_en, cues_zh)
    )
    # ASCII mode puts a word boundary between an English word and a Chinese character.
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.ASCII | re.MULTILINE)


@cache
def _folding() -> dict[int, int | None]:
    return str.maketrans(cues_zh.TRADITIONAL, cues_zh.SIMPLIFIED, "'")


def _sentences(prose: str) -> list[str]:
    text = re.sub(_QUOTED, "xx", prose.lower()).replace("’", "'").replace("‘", "'")
    for ending, word in (("'re", " are"), ("'ll", " will"), ("'d", " would")):
        text = text.replace(f"we{ending}", f"we{word}").replace(f"i{ending}", f"i{word}")
    return re.split(_SENTENCE_END, re.sub(r"[^\S\n]+", " ", text.translate(_folding())))


def _clauses(sentence: str) -> list[str]:
    return [clause for part in re.split(_CLAUSE_END, sentence) if (clause := part.strip(_PUNCTUATION))]


def _without_filler(clause: str) -> str:
    while filler := _cue("FILLER").match(clause):
        clause = clause[filler.end() :].lstrip()
    return clause


def _opts_out(prose: str) -> bool:
    clauses = {clause for sentence in set(_sentences(prose)) for clause in _clauses(sentence)}
    return any(
        _cue("OPT_OUT").search(clause) and not _cue("NOT_OPT_OUT").search(clause) for clause in clauses
    )


def _assertions(sentence: str) -> Iterator[str]:
    """Yield the clauses that tell rather than ask."""
    clauses = _clauses(sentence)
    asks = sentence.rstrip().endswith(("?", "？"))
    for position, raw in enumerate(clauses, start=1):
        clause = _without_filler(raw)
        if request := _cue("POLITE_REQUEST").match(clause):
            yield _without_filler(clause[request.end() :].lstrip())
        elif not (asks and position == len(clauses)) and not _cue("QUESTION").search(clause):
            yield clause


def _discount(groups: dict[str, int], clauses: list[str]) -> int:
    return sum(weight for group, weight in groups.items() if any(map(_cue(group).search, clauses)))


def _weigh_sentence(sentence: str) -> Iterator[_Evidence]:
    clauses = list(_assertions(sentence))
    if not clauses:
        return
    discount = _discount(_PASSING, clauses)
    if _cue("CHOICE").search(", ".join(clauses)) and not _cue("DEICTIC").search(sentence):
        yield _Evidence(_THRESHOLD - discount, frozenset({"correction"}))
    # The clauses around a bug report or a feature request mostly describe the same piece of work.
    describes_work = _discount({"BUG_REPORT": 1, "FEATURE_REQUEST": 1}, clauses)
    for clause in clauses:
        score, reasons = _weigh_clause(clause, describes_work)
        yield _Evidence(score - discount, reasons)


def _weigh_clause(clause: str, describes_work: int) -> _Evidence:
    strong = [value for group, value in _STRONG.items() if _cue(group).search(clause)]
    weak = [value for group, value in _WEAK.items() if _cue(group).search(clause)]
    general = max(sum(weight for weight, _ in weak) - _discount(_CHORE, [clause]) - describes_work, 0)
    score = sum(weight for weight, _ in strong) + general - _discount(_ON_SCREEN, [clause])
    return _Evidence(score, frozenset(reason for _, reason in strong or weak if reason))
