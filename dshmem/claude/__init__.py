"""The read-only bridge to Claude Code's notes."""
