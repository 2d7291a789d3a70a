"""Seeded stories of people sharing a memory through real git, each checked against what they meant."""

import random
from collections import Counter

from dshmem import Memory
from support.tools import commit_all, git, new_repository

DELETED = None


class Story:
    def __init__(self, seed, directory):
        self.random = random.Random(seed)
        self.repo = new_repository(directory)
        self.memory = Memory.open(self.repo)
        self.counts = Counter()
        self.expected = {}
        """By id: (text, retired), or DELETED."""
        self._serial = 0
        self.work([], adds=9)
        self.facts = self.random.sample(sorted(self.expected), 9)

    def git(self, *arguments):
        return git(*arguments, cwd=self.repo)

    def branch(self, name, start="main"):
        self.git("switch", "-qc", name, start)

    def work(self, ids, adds=None, commit=True):
        """Change some facts and add others, one commit for all."""
        for _ in range(self.random.randint(1, 2) if adds is None else adds):
            entry = self.memory.add(self._text())
            self.expected[entry.id] = entry.text, False
        for entry_id in ids:
            if self.expected[entry_id] is not DELETED:
                self._change(entry_id)
        if commit:
            commit_all(self.repo)

    def combine(self, *command, may_conflict=False, disputed=(), undecidable=()):
        """Run a git command. `resolve` must leave open all `disputed` and no others but `undecidable`."""
        done = git(*command, cwd=self.repo, check=False)
        asked = set()
        conflicts = self.memory.resolve(lambda conflict: asked.add(conflict.id) or "theirs")
        assert may_conflict or disputed or (done.returncode == 0 and not conflicts), done.stdout + done.stderr
        assert set(disputed) <= asked <= {*disputed, *undecidable}, (asked, disputed, conflicts)
        assert not self.git("ls-files", "--unmerged").stdout
        self.counts.update(
            settled=len(conflicts) - len(asked), real=len(disputed), undecidable=len(asked - set(disputed))
        )
        commit_all(self.repo)
        if command[0] == "rebase" and conflicts:
            self.git("rebase", "--continue")

    def verify(self):
        found = {entry.id: (entry.text, entry.retired) for entry in self.memory.list(all=True)}
        assert found == {i: state for i, state in self.expected.items() if state is not DELETED}
        assert self.memory.problems() == []

    def _text(self):
        self._serial += 1
        return self.random.choice(("Service {} uses its own queue", "服务 {} 的日志保留七天")).format(
            self._serial
        )

    def _change(self, entry_id):
        text, retired = self.expected[entry_id]
        action = self.random.choice(("update", "update", "delete", "retire"))
        if action == "delete":
            self.memory.delete(entry_id)
            self.expected[entry_id] = DELETED
        elif action == "retire" and not retired:
            self.memory.retire(entry_id)
            self.expected[entry_id] = text, True
        else:
            self.expected[entry_id] = self.memory.update(entry_id, self._text()).text, retired


def _diverge(story, commit=True):
    """Work on main, then on a branch from before it. Returns the facts on which the two disagree."""
    both = story.facts[6 : 6 + story.random.choice((0, 0, 1, 2))]
    story.git("branch", "feature")
    before = dict(story.expected)
    story.work(story.facts[:3] + both)
    on_main = {i: story.expected[i] for i in both}
    story.expected |= {i: before[i] for i in both}
    story.git("switch", "-q", "feature")
    story.work(story.facts[3:6] + both, commit=commit)
    return [i for i in both if on_main[i] != story.expected[i]]


def merge(story):
    disputed = _diverge(story)
    story.git("switch", "-q", "main")
    story.combine("merge", "feature", disputed=disputed, may_conflict=_has_overlap(story))


def rebase(story):
    disputed = _diverge(story)
    story.combine("rebase", "main", disputed=disputed, may_conflict=_has_overlap(story))


def stash(story):
    disputed = _diverge(story, commit=False)
    story.git("stash", "-u")
    story.git("switch", "-q", "main")
    story.combine("stash", "pop", disputed=disputed, may_conflict=_has_overlap(story))


def _has_overlap(story):
    changed = story.git("diff", "--name-only", "main~1", "main").stdout
    return any(entry_id in changed for entry_id in story.facts[6:])


def three_branches(story):
    for number in range(3):
        story.branch(f"b{number}")
        story.work(story.facts[3 * number : 3 * number + 3])
    story.git("switch", "-q", "main")
    for number in story.random.sample(range(3), 3):
        story.combine("merge", f"b{number}")


def _merge_again_after(story, *command):
    """A branch goes on after main took its work without its history, which is what confuses git."""
    story.branch("feature")
    story.work(story.facts[:3])
    touched = story.facts[:3] + list(story.expected)[-1:]
    story.git("switch", "-q", "main")
    story.work(story.facts[3:6])
    story.combine(*command)
    story.git("switch", "-q", "feature")
    for _ in range(story.random.randint(1, 3)):
        story.work(touched)
    story.git("switch", "-q", "main")
    deleted = [entry_id for entry_id in touched if story.expected[entry_id] is DELETED]
    story.combine("merge", "feature", may_conflict=True, undecidable=deleted)


def squash(story):
    _merge_again_after(story, "merge", "--squash", "feature")


def cherry_pick(story):
    _merge_again_after(story, "cherry-pick", "feature")


def revert(story):
    before = dict(story.expected)
    story.work(story.facts[:3])
    reverted = {i: before.get(i, DELETED) for i, state in story.expected.items() if before.get(i) != state}
    built_on = [i for i in story.facts[: story.random.randint(0, 1)] if story.expected[i] is not DELETED]
    story.work(story.facts[3:6] + built_on)
    story.expected |= reverted
    story.combine("revert", "HEAD~1", disputed=built_on)


def same_fact_on_both_sides(story):
    story.git("branch", "feature")
    for branch in ("feature", "main"):
        story.git("switch", "-q", branch)
        entry = story.memory.add("Both people learned this")
        story.expected[entry.id] = entry.text, False
        story.work(story.facts[:3] if branch == "main" else story.facts[3:6])
    story.combine("merge", "feature", may_conflict=True)


STORIES = (merge, three_branches, rebase, squash, cherry_pick, revert, stash, same_fact_on_both_sides)


def play(seed, directory):
    story = Story(seed, directory)
    STORIES[seed % len(STORIES)](story)
    story.verify()
    return story.counts
