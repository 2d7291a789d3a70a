"""Naming the facts that a new one repeats or contradicts."""

import pytest

from dshmem.search.similarity import near_duplicates

ALIKE = [
    ("CI is Jenkins", "CI is Buildkite"),
    ("CI is Jenkins", "CI is Azure Pipelines"),
    ("port is 5433", "port is 6543"),
    ("Use pnpm, not npm", "Use npm, not pnpm"),
    ("Run the tests before every commit", "Always run tests before committing"),
    ("端口是5433", "端口是6543"),
    ("部署在阿里云", "部署在腾讯云"),
    ("上线前先清缓存", "上線之前要先清理緩存"),
]
SAME_TOPIC = [
    ("CI is Jenkins", "CI runs take ten minutes"),
    ("Use pnpm for installs", "Use ruff for linting"),
    ("The API is written in Go", "The API is rate limited"),
    ("It is in the attic", "It is in the budget"),
    ("用户喜欢简短回答", "用户住在上海"),
    ("数据库每天凌晨备份", "数据库迁移由流水线执行"),
]


@pytest.mark.parametrize(("stored", "new"), ALIKE)
def test_a_rewording_or_a_contradiction_is_named(shelf, coding_facts, stored, new):
    assert shelf(stored).similar(new) == shelf(stored, *coding_facts).similar(new) == [stored]


@pytest.mark.parametrize(("stored", "new"), SAME_TOPIC)
def test_a_fact_on_the_same_topic_is_not(shelf, stored, new):
    assert shelf(stored).similar(new) == []


def test_distinct_facts_resemble_only_themselves(shelf, coding_facts):
    facts = shelf(*coding_facts)
    assert [facts.similar(text) for text in coding_facts] == [[text] for text in coding_facts]


def test_a_rejected_entry_is_not_named(shelf):
    facts = shelf("CI is Jenkins", "CI is Travis")
    assert facts.similar("CI is Buildkite", lambda entry: "Travis" in entry.text) == ["CI is Travis"]


def test_keywords_do_not_hide_a_resemblance(shelf):
    facts = shelf()
    facts.put("a", "CI is Jenkins", keywords=["pipeline", "build server", "automation", "持续集成", "流水线"])
    assert facts.similar("CI is Buildkite") == ["CI is Jenkins"]


def test_among_facts_from_one_template_only_the_same_subject_is_named(shelf):
    facts = shelf(*(f"Service {number} listens on port {5000 + number}" for number in range(500)))
    assert facts.similar("Service 77 listens on port 9999") == ["Service 77 listens on port 5077"]
    assert facts.similar("Service 900 listens on port 9999") == []


def test_near_duplicates_come_closest_first(shelf, coding_facts):
    close = ("上线前先清缓存", "上线之前要先清理缓存")
    closer = ("Run the linter before committing", "Before a commit, run the linter")
    entries = shelf(close[0], closer[0], *coding_facts, close[1], closer[1]).entries.values()
    assert [(a.text, b.text) for a, b in near_duplicates(list(entries))] == [closer, close]


def test_facts_from_one_template_are_not_near_duplicates(shelf):
    entries = shelf(*(f"Service {number} is deployed by the platform team" for number in range(100))).entries
    assert near_duplicates(list(entries.values())) == []


def test_near_duplicates_are_bounded(shelf):
    assert len(near_duplicates(list(shelf(*["Indent with tabs"] * 500).entries.values()))) == 50
