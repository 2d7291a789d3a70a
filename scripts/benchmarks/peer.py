"""The fastest peer, MCP's server-memory from npm, and speaking MCP to it and to us."""

import functools
import json
import os
import shutil
import subprocess

from benchmarks.measure import Store
from bootstrap import VENV
from support.tools import Rpc, write

PACKAGE, VERSION = "@modelcontextprotocol/server-memory", "2026.8.31"


@functools.cache
def command() -> list[str]:
    script = VENV / "peer/node_modules" / PACKAGE / "dist/index.js"
    if not script.exists():
        install = [
            shutil.which("npm") or "npm",
            "install",
            "--silent",
            "--prefix",
            VENV / "peer",
            f"{PACKAGE}@{VERSION}",
        ]
        subprocess.run(install, check=True)
    return [shutil.which("node") or "node", str(script)]


class McpClient(Rpc):
    def __enter__(self) -> "McpClient":
        client = {"name": "bench", "version": "1"}
        self.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')
        return self

    def tool(self, name: str, /, **arguments: object) -> dict:
        result = self.call("tools/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        return result


def entity(text: str) -> dict:
    return {"name": text.rpartition(" ")[2], "entityType": "fact", "observations": [text]}


def start(store: Store) -> McpClient:
    """The peer, holding the same facts."""
    path = store.repo.with_name("peer.jsonl")
    if not path.exists():
        write(
            path,
            "\n".join(json.dumps({"type": "entity", **entity(f)}, ensure_ascii=False) for f in store.facts),
        )
    return McpClient(command(), env=os.environ | {"MEMORY_FILE_PATH": str(path)}, stderr=subprocess.DEVNULL)
