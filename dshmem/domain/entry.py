"""An entry as every interface sees it."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

TierName = Literal["project", "user"]
Kind = Literal["rule", "decision", "preference", "pitfall", "environment"]
Origin = Literal["user", "agent", "consolidator", "import"]

TIERS: tuple[TierName, ...] = ("project", "user")
KINDS: tuple[Kind, ...] = ("rule", "decision", "preference", "pitfall", "environment")
STANDING_KINDS: tuple[Kind, ...] = ("rule", "decision", "preference")

# What a change can set, in the order of the file.
CONTENT_FIELDS = ("text", "tags", "kind", "keywords", "pinned", "expires", "host", "retired")
Content = dict[str, Any]


class Entry(NamedTuple):
    """One fact. A tuple, so that tens of thousands load from the cache in milliseconds."""

    id: str
    tier: TierName
    revision: int
    etag: str
    text: str
    tags: list[str]
    kind: Kind | None
    keywords: list[str]
    pinned: bool
    expires: str | None
    host: str | None
    retired: bool
    origin: Origin
    created_at: str
    updated_at: str
    digest: str
    """Equal for texts that count as duplicates."""

    def is_expired(self, today: str) -> bool:
        return self.expires is not None and self.expires < today

    def is_live(self, today: str) -> bool:
        return not self.retired and not self.is_expired(today)

    def copy(self) -> Entry:
        """For a caller, who may change the lists; the snapshot's own entry goes into the cache."""
        fields = (*self[:5], self.tags.copy(), self.kind, self.keywords.copy(), *self[8:])
        return tuple.__new__(Entry, fields)

    def content(self) -> Content:
        """The content fields that are set."""
        return {name: value for name in CONTENT_FIELDS if (value := getattr(self, name))}

    def to_json(self) -> dict[str, Any]:
        identity = {"id": self.id, "tier": self.tier, "revision": self.revision, "etag": self.etag}
        record = {"origin": self.origin, "createdAt": self.created_at, "updatedAt": self.updated_at}
        return {**identity, "text": self.text, "tags": self.tags, **self.content(), **record}
