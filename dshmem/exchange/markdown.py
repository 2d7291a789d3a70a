"""Readers for a Markdown or plain list, and for a Claude Code memory folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml
from markdown_it import MarkdownIt

from dshmem import files
from dshmem.claude.home import INDEX, MAX_NOTE_BYTES, split_front_matter
from dshmem.domain.entry import TIERS
from dshmem.domain.fields import MAX_LABEL_CHARS
from dshmem.errors import DshmemError
from dshmem.exchange.items import MAX_SOURCE_BYTES, Item, Skipped

# Bullets and numbers as word processors and Chinese keyboards write them.
_OTHER_BULLETS = re.compile(
    r"^([ \t]*)(?:[•·●▪◦–－]|[0-9]{1,3}[、）．]|[（(][0-9]{1,3}[)）]|[-*+](?=[^\x00-\x7f]))\s?", re.MULTILINE
)
_CHECK_BOX = re.compile(r"^\[[ xX]\] ")
_INDEX_LINE = re.compile(r"\[([^\]]*)\]\(([^)]+)\)[\s—–:：-]*(.*)", re.DOTALL)


class _Line(NamedTuple):
    where: str
    text: str
    heading: str


def _list_lines(text: str) -> Iterator[_Line | Skipped]:
    """The items of every list; in a text without any, every line."""
    front, body = split_front_matter(text)
    offset = front.count("\n") + 3 if front else 1
    if front:
        yield Skipped("line 1", "It is front matter.")
    parser = MarkdownIt("commonmark").disable(["code", "inline", "reference"]).enable("table")
    tokens = parser.parse(_OTHER_BULLETS.sub(r"\1- ", body))
    has_list = any(token.type == "list_item_open" for token in tokens)
    heading, depth = "", 0
    for token, following in zip(tokens, [*tokens[1:], *tokens[:1]], strict=True):
        number = (token.map or [0])[0] + offset
        depth += token.nesting if token.type.startswith("list_item") else 0
        if token.type == "heading_open":
            heading = following.content if token.tag != "h1" else ""
        elif token.type == "paragraph_open" and depth:
            yield _Line(f"line {number}", _CHECK_BOX.sub("", following.content), heading)
        elif token.type == "paragraph_open" and not has_list:
            lines = enumerate(following.content.split("\n"), number)
            yield from (_Line(f"line {at}", line, heading) for at, line in lines)
        elif token.type in ("paragraph_open", "fence", "html_block", "table_open"):
            yield Skipped(f"line {number}", "It is not an item of a list.")


def read_list(path: Path) -> Iterator[Item | Skipped]:
    """A heading becomes a tag, unless it names a tier, as in what `export` writes."""
    for line in _list_lines(files.read_text(path, MAX_SOURCE_BYTES)):
        if isinstance(line, Skipped):
            yield line
            continue
        tier = next((name for name in TIERS if name == line.heading), None)
        tags = [line.heading] if not tier and len(line.heading) <= MAX_LABEL_CHARS else []
        yield Item(line.where, {"text": line.text, "tags": tags}, tier)


def read_claude_folder(path: Path) -> Iterator[Item | Skipped]:
    """Topic files are far longer than a fact, so each gives its description and its name."""
    folder = path.parent if path.is_file() else path / "memory" if (path / "memory").is_dir() else path
    topics = {file.name: file for file in sorted(folder.glob("*.md")) if file.name != INDEX}
    summaries = {}
    for line in _list_lines(
        files.read_text(folder / INDEX, MAX_NOTE_BYTES) if (folder / INDEX).exists() else ""
    ):
        where = f"{INDEX}, {line.where}"
        if isinstance(line, Skipped):
            yield line._replace(where=where)
        elif (link := _INDEX_LINE.match(line.text)) and link[2].removeprefix("./") in topics:
            summaries[link[2].removeprefix("./")] = link[3] or link[1]
        elif link and "://" not in link[2]:
            yield Skipped(where, "It links to a file that is not in the folder.")
        else:  # an older index is the notes themselves, and a bullet needs its heading
            yield Item(where, {"text": f"{line.heading}: {line.text}" if line.heading else line.text}, "user")
    for name, file in topics.items():
        try:
            yield _topic(file, summaries.get(name, ""))
        except DshmemError as error:
            yield Skipped(name, error.message)


def _topic(file: Path, summary: str) -> Item | Skipped:
    if file.resolve().parent != file.parent.resolve():
        return Skipped(file.name, "It is a link that leads out of the folder.")
    front, body = split_front_matter(files.read_text(file, MAX_NOTE_BYTES))
    first_line = next(filter(None, (line.strip("#-* \t") for line in body.splitlines())), "")
    if description := _description(front) or summary or first_line:
        return Item(file.name, {"text": f"{description.strip()} (Claude Code note {file.name})"}, "user")
    return Skipped(file.name, "It is empty.")


def _description(front: str) -> str:
    # Models write these lines unquoted, with a colon or a hash that YAML would refuse or cut at.
    if plain := re.search(r"^description:[ \t]*([^\s\"'>|].*)$(?!\n[ \t]+\S)", front, re.MULTILINE):
        return plain[1]
    with suppress(yaml.YAMLError, RecursionError, AttributeError):
        if isinstance(value := yaml.load(front, yaml.BaseLoader).get("description"), str):
            return value
    return ""
