"""Decide locally whether a finished turn is worth a model call that extracts long-term facts."""

from typing import NamedTuple

from dshmem.learning.prose import own_prose


class Verdict(NamedTuple):
    run: bool
    reasons: tuple[str, ...]
    opted_out: bool


def judge(message: str) -> Verdict:
    """Judge the person's raw message."""
    text = own_prose(message).lower()
    if any(cue in text for cue in ("don't remember this", "off the record", "不用记")):
        return Verdict(run=False, reasons=("opted-out",), opted_out=True)
    run = any(cue in text for cue in ("remember", "we use", "never", "always", "记住", "以后"))
    return Verdict(run=run, reasons=("explicit",) if run else (), opted_out=False)
