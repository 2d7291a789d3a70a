"""Entries, events and the rules between them. Nothing here does I/O."""
