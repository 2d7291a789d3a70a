"""The embedding model."""

from __future__ import annotations


def fetch_model(model: str) -> None:
    """Download a model."""


def model_problem(model: str) -> str | None:
    return None
