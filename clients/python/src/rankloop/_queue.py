"""Holds a reporter's events within bounds, and accounts for each."""

import threading
import time
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from typing import Literal

from ._event import MAX_BATCH_BYTES

DropReason = Literal["sampled", "invalid", "repeated", "queue_full", "dataset_full", "refused", "closed"]

# Repeats are counted afresh after this many seconds, or this many different queries.
_REPEAT_WINDOW = 3600
_REPEAT_QUERIES = 50_000


@dataclass(frozen=True)
class Stats:
    """Counts a reporter's events in this process. Each is in exactly one count."""

    queued: int
    sent: int
    dropped: dict[DropReason, int]


@dataclass(frozen=True)
class Bounds:
    events: int
    size: int  # bytes
    repeats: int | None


class Queue:
    """Encoded events, oldest first.

    A batch stays at the head while it is in flight, so a retry sends the same bytes and the bounds cover it.
    """

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._lock = threading.RLock()  # a signal handler may come in on a thread that holds it
        self._events: list[bytes] = []
        self._size = self._sent = 0
        self._dropped: Counter[DropReason] = Counter()
        self._repeats: Counter[int] = Counter()
        self._repeats_end = 0.0
        self.paused_until = 0.0
        self.closed = False

    def add(self, event: bytes, query: str) -> bool:
        key, now, bounds = hash(" ".join(query.lower().split())), time.monotonic(), self._bounds
        with self._lock:
            if self.closed:
                return self.drop("closed")
            if now < self.paused_until:
                return self.drop("dataset_full")
            if len(self._events) >= bounds.events or self._size + len(event) > bounds.size:
                return self.drop("queue_full")
            if bounds.repeats and self._count_repeat(key, now) > bounds.repeats:
                return self.drop("repeated")
            self._events.append(event)
            self._size += len(event)
            return True

    def _count_repeat(self, query: int, now: float) -> int:
        if now > self._repeats_end or len(self._repeats) >= _REPEAT_QUERIES:
            self._repeats, self._repeats_end = Counter(), now + _REPEAT_WINDOW
        self._repeats[query] += 1
        return self._repeats[query]

    def drop(self, reason: DropReason) -> bool:
        """Counts an event that was never queued, and is always false."""
        with self._lock:
            self._dropped[reason] += 1
        return False

    def peek(self, limit: int) -> list[bytes]:
        """The oldest events that fit one request."""
        with self._lock:
            batch = self._events[:limit]
        while sum(map(len, batch)) > MAX_BATCH_BYTES:
            batch.pop()
        return batch

    def mark_sent(self, events: int) -> None:
        with self._lock:
            self._sent += self._remove(range(events))

    def mark_refused(self, indexes: list[int]) -> None:
        with self._lock:
            self._dropped["refused"] += self._remove(indexes)

    def abandon(self) -> None:
        """Empties a closed queue for good, so that a late receipt counts nothing twice."""
        with self._lock:
            self._dropped["closed"] += self._remove(range(len(self._events)))

    def _remove(self, indexes: Container[int]) -> int:
        before = len(self._events)
        self._events = [event for index, event in enumerate(self._events) if index not in indexes]
        self._size = sum(map(len, self._events))
        return before - len(self._events)

    def stats(self) -> Stats:
        with self._lock:
            return Stats(len(self._events), self._sent, dict(+self._dropped))
