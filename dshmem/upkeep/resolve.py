"""Settling git conflicts in entry files, from the versions in git's index."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from dshmem.domain.fold import Document
from dshmem.domain.merge import Side, settle
from dshmem.store import git
from dshmem.store.entry_file import parse_leniently
from dshmem.store.journal import read_entry
from dshmem.store.layout import is_entry_id
from dshmem.workspace import Workspace

_STAGES: dict[Side, int] = {"ours": 2, "theirs": 3}


class Conflict(NamedTuple):
    """`taken` is None while it is open. A side is None where it has no readable file."""

    id: str
    ours: Document | None
    theirs: Document | None
    reason: str
    taken: Side | None = None


def resolve(workspace: Workspace, choose: Callable[[Conflict], Side | None]) -> list[Conflict]:
    (tier,) = workspace.read("project")
    if tier.work_tree is None or not tier.layout.entries.is_dir():
        return []
    picking = git.is_cherry_picking(tier.work_tree)
    conflicts, writes = [], {}
    for name, stages in sorted(git.conflicts(tier.layout.entries).items()):
        entry_id = name.removesuffix(".json")
        if entry_id == name or not is_entry_id(entry_id):
            continue
        base, ours, theirs = (parse_leniently(stages.get(stage)) for stage in (1, 2, 3))
        side, reason = settle(base, ours, theirs, picking=picking)
        if parse_leniently(read_entry(tier.layout.entry(entry_id))) not in (None, ours, theirs):
            side, reason = None, "you have already edited the file; git add it to keep that"
        conflict = Conflict(entry_id, ours, theirs, reason)
        if side := side or choose(conflict):  # asked without the lock, as a person may take their time
            writes[entry_id] = stages.get(_STAGES[side])
        conflicts.append(conflict._replace(taken=side))
    if writes:
        with tier.locked():
            tier.commit(writes, tier.plan("user"))
        for entry_id in writes:
            git.mark_resolved(tier.layout.entries, f"{entry_id}.json")
    return conflicts
