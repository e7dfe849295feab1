"""Reads a refusal out of any of the server's envelopes."""

import json
from typing import Any


class APIError(Exception):
    """A refusal by the server, or by a proxy before it."""

    status: int
    code: str
    """The server's, "validation_error" for a list of `fields`, and empty if something else answered."""
    message: str
    fields: list[dict[str, Any]]
    """The `type`, `loc` and `msg` of each fault, in a 422."""
    detail: dict[str, Any]
    """All that any other refusal says, such as `actual_revision` or `retrievalIndex`."""
    indexes: list[int]
    """The positions of the events at fault in a batch."""
    retry_after: int
    """Seconds; zero unless the server named a wait."""

    def __init__(self, status: int, body: bytes, retry_after: int = 0) -> None:
        super().__init__(status, body, retry_after)  # so that it can be pickled
        self.status, self.retry_after = status, retry_after
        detail = _unwrap(body)
        self.fields = detail if isinstance(detail, list) else []
        self.detail = detail if isinstance(detail, dict) else {}
        if self.fields:
            places = [field["loc"] for field in self.fields]
            self.code = "validation_error"
            self.message = "; ".join(".".join(map(str, field["loc"])) + ": " + field["msg"] for field in self.fields)
            self.indexes = sorted({loc[2] for loc in places if len(loc) > 2 and loc[1] == "events"})
        else:
            self.code = self.detail.get("code") or ""
            self.message = self.detail.get("message") or "The request failed."
            self.indexes = [self.detail["index"]] if "index" in self.detail else []

    def __str__(self) -> str:
        return f"{self.message} ({f'{self.status} {self.code}'.strip()})"


def _unwrap(body: bytes) -> object:
    try:
        envelope = json.loads(body)
        return envelope.get("detail") or envelope.get("error") or envelope
    except (ValueError, AttributeError):
        return None
