"""Adapters for the programs that use the memory: dsh, MCP clients and Claude Code."""
