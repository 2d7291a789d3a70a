"""What an entry file may hold. These models validate files and generate their JSON Schema."""

from __future__ import annotations

from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from dshmem.domain.entry import Kind, Origin
from dshmem.domain.fields import MAX_LABEL_CHARS, MAX_LABELS
from dshmem.settings.model import MAX_ENTRY_CHARS


def _real_day(day: str) -> str:
    date.fromisoformat(day)
    return day


Text = Annotated[str, Field(max_length=MAX_ENTRY_CHARS, pattern=r"\S")]
Label = Annotated[str, Field(max_length=MAX_LABEL_CHARS)]
Labels = Annotated[list[Label], Field(max_length=MAX_LABELS)]
Day = Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$"), AfterValidator(_real_day)]
Time = Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[0-9T :.Z+-]{0,30}$")]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]
Revision = Annotated[int, Field(ge=1, lt=2**53)]


class Stored(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True, alias_generator=to_camel)


class Attributes(Stored):
    """Everything about a fact that a change can set, apart from its text."""

    tags: Labels | None = None
    kind: Kind | None = None
    keywords: Labels | None = Field(None, description="Searched, but not injected.")
    pinned: bool | None = None
    expires: Day | None = Field(None, description="The last day on which the fact holds.")
    host: Label | None = Field(None, description="User tier only: the one machine the fact is true of.")
    retired: bool | None = None


class _Event(Stored):
    revision: Revision
    at: Time
    origin: Origin


class _ContentEvent(_Event, Attributes):
    text: Text | None = None
    text_digest: Digest | None = Field(None, description="Stands in for a text that was superseded.")


class Added(_ContentEvent):
    """The fact was stored. Events too old to keep are folded into this one."""

    type: Literal["added"]


class Updated(_ContentEvent):
    """The fields named here changed; null unsets one."""

    type: Literal["updated"]


class Edited(_ContentEvent):
    """A person changed these fields in the file, and dshmem recorded it afterwards."""

    type: Literal["edited"]


class _StateEvent(_Event):
    text: None = Field(None, description="These events change no text.")
    text_digest: None = None


class Retired(_StateEvent):
    """The fact was hidden."""

    type: Literal["retired"]


class Restored(_StateEvent):
    """The fact was brought back."""

    type: Literal["restored"]


Event = Annotated[Added | Updated | Edited | Retired | Restored, Field(discriminator="type")]


class EntryFile(Attributes):
    """One fact. The fields are the fold of `events` unless a person edited them; only `text` is needed."""

    format: Literal[1] = 1
    id: str | None = Field(None, description="For readers. The file's name is what counts.")
    revision: Revision | None = None
    text: Text
    origin: Origin | None = None
    created_at: Time | None = None
    updated_at: Time | None = None
    events: list[Event] | None = None


class TombstoneFile(Stored):
    """What a delete leaves, so that no merge or import brings the fact back."""

    format: Literal[1] = 1
    id: str | None = None
    deleted: Literal[True]
    text_digest: Digest | None = None
    text: Text | None = Field(None, description="Only where a person marked an entry as deleted by hand.")
    events: list[Event] | None = None
