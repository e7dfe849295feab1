"""Calls the API."""

import json
import urllib.request
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from http.client import HTTPResponse
from typing import IO, Any, Literal, cast
from urllib.parse import quote, urlencode, urlsplit

from ._error import APIError
from ._event import encode, encode_event, present, timestamp
from .types import Event, EventDetail, EventSummary, Promotion, Receipt, SearchResponse

_PAGE_SIZE = 100


class Client:
    """Calls one server with one key, from any thread or process.

    A refusal raises APIError, and a failed connection OSError. Calls are not retried.
    `timeout` is the longest silence, in seconds.
    """

    def __init__(self, url: str, api_key: str, *, timeout: float = 30) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("the server's URL must begin with http:// or https://")
        self._url, self._api_key, self._timeout = url.rstrip("/"), api_key.strip(), timeout
        # Not the default handlers: they follow a redirect, and take the key along to any host.
        self._opener = urllib.request.OpenerDirector()
        for handler in (urllib.request.ProxyHandler(), urllib.request.HTTPHandler(), urllib.request.HTTPSHandler()):
            self._opener.add_handler(handler)

    def collection(self, collection_id: str) -> "Collection":
        """Names a collection of the key's workspace, without calling the server."""
        return Collection(self, f"/api/v1/collections/{_segment(collection_id)}")

    def dataset(self, owner: str, project: str, dataset_id: int) -> "Dataset":
        """Names a dataset, without calling the server."""
        return Dataset(self, f"/api/v1/projects/{_segment(owner)}/{_segment(project)}/datasets/{dataset_id}")

    def request(self, method: str, path: str, body: object = None) -> Any:
        """Calls any JSON route. The path begins with a slash and may hold a query string."""
        with self.stream(method, path, None if body is None else encode(body)) as response:
            return None if response.status == 204 else json.load(response)

    def stream(
        self, method: str, path: str, body: bytes | IO[bytes] | None = None, content_type: str = "application/json"
    ) -> HTTPResponse:
        """Calls any route without holding either body in memory. The caller closes the response."""
        headers = {"Authorization": f"Bearer {self._api_key}", "Content-Type": content_type}
        request = urllib.request.Request(self._url + path, body, headers, method=method)
        response: HTTPResponse = self._opener.open(request, timeout=self._timeout)
        if response.status // 100 == 2:
            return response
        with response:
            wait = response.headers.get("Retry-After", "")
            raise APIError(response.status, response.read(), int(wait) if wait.isdecimal() else 0)


def _segment(name: str) -> str:
    return quote(name, safe="")


class Collection:
    """A set of documents to search. `path` is where its routes begin."""

    def __init__(self, client: Client, path: str) -> None:
        self.client, self.path = client, path

    def search(
        self,
        query: str,
        *,
        limit: int | None = None,
        filter: Mapping[str, object] | None = None,
        one_per_document: bool | None = None,
        sources: Sequence[Literal["lexical", "dense", "structure"]] | None = None,
        rerank: bool | None = None,
        report_to: int | None = None,
        event_id: str | None = None,
    ) -> SearchResponse:
        """Searches the active World. `report_to` has the server report the search to that dataset."""
        report = None if report_to is None else present({"datasetId": report_to, "eventId": event_id})
        body = {
            "query": query,
            "limit": limit,
            "filter": filter,
            "onePerDocument": one_per_document,
            "sources": sources,
            "rerank": rerank,
            "report": report,
        }
        return cast(SearchResponse, self.client.request("POST", f"{self.path}/search", present(body)))


class Dataset:
    """Takes reported searches, and their reviews. `path` is where its routes begin."""

    def __init__(self, client: Client, path: str) -> None:
        self.client, self.path = client, path

    def report(self, events: Iterable[Event]) -> list[Receipt]:
        """Stores up to 50 events, all or none. In the path of a request, use a Reporter instead."""
        return self.report_json([encode_event(event) for event in events])

    def report_json(self, events: Sequence[bytes]) -> list[Receipt]:
        """Is `report` for events that are encoded already."""
        body = b'{"events":[' + b",".join(events) + b"]}"
        with self.client.stream("POST", f"{self.path}/retrieval-events/batch", body) as response:
            receipts: list[Receipt] = json.load(response).get("data", [])
        if len(receipts) != len(events):
            raise ValueError("the reply lacks a receipt for each event")
        return receipts

    def events(
        self,
        *,
        view: Literal["inbox", "history"] = "inbox",
        q: str | None = None,
        model: str | None = None,
        received_after: datetime | None = None,
        received_before: datetime | None = None,
    ) -> Iterator[EventSummary]:
        """Lists events, newest first, fetching pages as it goes. `q` is a part of the query, in any case."""
        query = {
            "view": view,
            "q": q,
            "model": model,
            "received_after": received_after and timestamp(received_after),
            "received_before": received_before and timestamp(received_before),
            "limit": _PAGE_SIZE,
        }
        while True:
            page = self.client.request("GET", f"{self.path}/retrieval-events?{urlencode(present(query))}")
            yield from page["data"]
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def event(self, event_id: str) -> EventDetail:
        """Reads one event."""
        return cast(EventDetail, self.client.request("GET", self._event_path(event_id)))

    def promote(
        self,
        event_id: str,
        *,
        expected_revision: int,
        negative_mode: Literal["auto", "rank", "custom", "none"],
        kept_ranks: Sequence[int] | None = None,
        positive_text: str | None = None,
        negative_rank: int | None = None,
        negative_text: str | None = None,
    ) -> Promotion:
        """Turns an event into Training pairs. Repeating it changes nothing."""
        review = {
            "expected_revision": expected_revision,
            "kept_ranks": kept_ranks,
            "positive_text": positive_text,
            "negative_mode": negative_mode,
            "negative_rank": negative_rank,
            "negative_text": negative_text,
        }
        return cast(Promotion, self.client.request("POST", f"{self._event_path(event_id)}/promote", present(review)))

    def skip(self, event_id: str, *, expected_revision: int) -> EventDetail:
        """Takes an event out of the inbox, and labels nothing."""
        return self._set_state(event_id, expected_revision, "skipped")

    def unskip(self, event_id: str, *, expected_revision: int) -> EventDetail:
        """Puts a skipped event back in the inbox."""
        return self._set_state(event_id, expected_revision, "unreviewed")

    def _set_state(self, event_id: str, expected_revision: int, state: str) -> EventDetail:
        change = {"expected_revision": expected_revision, "state": state}
        return cast(EventDetail, self.client.request("PATCH", self._event_path(event_id), change))

    def _event_path(self, event_id: str) -> str:
        return f"{self.path}/retrieval-events/{_segment(event_id)}"
