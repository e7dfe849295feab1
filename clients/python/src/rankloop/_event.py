"""Encodes events, within the server's limits on reporting."""

import json
import uuid
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any, SupportsFloat

from .types import Event

MAX_BATCH_EVENTS = 50
MAX_BATCH_BYTES = 2**20 - len('{"events":[]}') - MAX_BATCH_EVENTS  # of the encoded events alone
MAX_RESULTS = 20
_MAX_QUERY_BYTES = 8 * 1024
_MAX_RESULT_BYTES = 32 * 1024
_MAX_TEXT_BYTES = 128 * 1024


def present(fields: Mapping[str, object] | None) -> dict[str, Any]:
    """Leaves out None, which the API never takes for "absent"."""
    return {name: value for name, value in (fields or {}).items() if value is not None}


def timestamp(moment: datetime) -> str:
    """RFC 3339. A naive time is local, as everywhere in Python."""
    return moment.astimezone(timezone.utc).isoformat()


def _plain(value: object) -> str | float:
    if isinstance(value, datetime):
        return timestamp(value)
    if isinstance(value, SupportsFloat):  # a score from NumPy, or a Decimal
        return float(value)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def encode(value: object) -> bytes:
    """Raises ValueError at NaN or a lone surrogate."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain).encode()


def encode_event(event: Event) -> bytes:
    """Fills in the id and the ranks."""
    fields, metadata = present(event), present(event.get("metadata"))
    if not fields.get("event_id"):
        fields["event_id"] = uuid.uuid4().hex
        # With the caller's own id, a time of ours would turn a replay into a conflict.
        metadata.setdefault("occurred_at", datetime.now(timezone.utc))
    results = [
        {"rank": rank, **present(result), "metadata": present(result.get("metadata"))}
        for rank, result in enumerate(event["results"], 1)
    ]
    return encode({**fields, "metadata": metadata, "results": results})


def plausible(event: Event) -> bool:
    """Screens out what ordinary traffic brings and the server refuses.

    Each refusal would cost one of a minute's few requests.
    """
    texts = [event["query"], *(result["text"] for result in event["results"])]
    sizes = [len(text.encode()) for text in texts]
    return (
        len(texts) > 1
        and all(text.strip() and "\0" not in text for text in texts)
        and sizes[0] <= _MAX_QUERY_BYTES
        and max(sizes) <= _MAX_RESULT_BYTES
        and sum(sizes) <= _MAX_TEXT_BYTES
    )
