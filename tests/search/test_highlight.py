"""The spans that a terminal highlights."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dshmem.search.highlight import matches


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("running the test", "The Tests run nightly", ["Tests", "run"]),
        ("缓存 migrate", "上线前先跑migrate_db再清缓存", ["migrate", "缓存"]),
        ("覆蓋率", "单测覆盖率和效率", ["覆盖率"]),
        ("灰猫", "灰色的猫", ["灰", "猫"]),
        ("c++", "C# and C++", ["C++"]),
        ("kube dokcer", "Docker on Kubernetes", ["Docker", "Kubernetes"]),
        ("20.11", "Straße ﬁx 20.11.1.", ["20.11.1"]),
        ("", "anything", []),
    ],
)
def test_what_matched_is_marked(query, text, marked):
    assert [text[start:end] for start, end in matches(query, text)] == marked


@given(st.text(), st.text())
def test_spans_are_in_order_and_within_the_text(query, rest):
    text = f"{rest} {query}"
    edges = [edge for span in matches(query, text) for edge in span]
    assert edges == sorted(set(edges) & set(range(len(text) + 1)))
