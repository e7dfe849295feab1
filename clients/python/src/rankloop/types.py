"""What the API takes and gives, as plain dictionaries with the wire's own names."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict

State = Literal["unreviewed", "skipped", "promoted"]


class ResultMetadata(TypedDict, total=False):
    score: float | None
    external_id: str | None
    title: str | None
    source_uri: str | None


class _Result(TypedDict):
    text: str


class Result(_Result, total=False):
    """One result of an event. Without a rank, it has its place in the list."""

    rank: int
    metadata: ResultMetadata


class EventMetadata(TypedDict, total=False):
    occurred_at: datetime | str | None
    model_revision: int | None
    search_target: str | None


class _Event(TypedDict):
    model: str
    query: str
    results: Sequence[Result]


class Event(_Event, total=False):
    """One search, with the results that were shown.

    `event_id` makes sending it again safe. Without one, the client draws an id
    and sets `occurred_at`. Metadata that is None is left out.
    """

    event_id: str
    metadata: EventMetadata


class Receipt(TypedDict):
    event_id: str
    state: State | Literal["erased"]
    revision: int
    received_at: str
    created: bool


class EventSummary(TypedDict):
    event_id: str
    query: str
    model: str
    state: State
    revision: int
    received_at: str


class Decision(TypedDict, total=False):
    """How an event was reviewed. A skip has only `state` and `decided_at`."""

    state: State
    decided_at: str
    positive_ranks: list[int]
    hard_negative_rank: int | None
    example_ids: list[int]
    available_example_ids: list[int]
    positive_count: int
    has_negative: bool


class EventDetail(EventSummary):
    results: list[Result]
    metadata: EventMetadata
    decision: Decision | None


class Promotion(TypedDict):
    event_id: str
    state: State
    revision: int
    example_ids: list[int]
    positive_ranks: list[int]
    hard_negative_rank: int | None
    positive_count: int
    has_negative: bool


class Evidence(TypedDict):
    """Places a result's text at bytes `start` to `end` of the source with that digest."""

    digest: str
    start: int
    end: int
    page: int | None
    headings: list[str]
    url: str | None


class SearchResult(TypedDict):
    """One region of a document. `highlights` are byte ranges in the UTF-8 of `text`."""

    rank: int
    regionId: str
    documentId: str
    title: str
    text: str
    metadata: dict[str, Any]
    highlights: list[list[int]]
    ranks: dict[str, int | None]
    evidence: Evidence


class World(TypedDict):
    version: int
    manifestDigest: str


class ModelRevision(TypedDict):
    slug: str
    revision: int


class SearchReport(TypedDict, total=False):
    """The event that a search became, or the `code` of its refusal."""

    eventId: str
    created: bool
    code: str


class _SearchResponse(TypedDict):
    world: World
    model: ModelRevision
    tuningId: str | None
    results: list[SearchResult]
    degradations: list[str]
    timingsMs: dict[str, float]


class SearchResponse(_SearchResponse, total=False):
    """`degradations` names each stage that should have run and did not."""

    report: SearchReport
