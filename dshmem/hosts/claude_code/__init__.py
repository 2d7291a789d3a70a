"""The Claude Code side: its hooks, and the installer that registers them."""
