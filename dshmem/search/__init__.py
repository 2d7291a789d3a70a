"""Ranked search by words and, optionally, by meaning."""
