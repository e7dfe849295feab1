"""Decides when a reporter's next request goes, and how many events it holds."""

import random
import time
from enum import Enum, auto

from ._error import APIError
from ._event import MAX_BATCH_EVENTS

_MAX_DOUBLINGS = 4
_CLOSING_BACKOFF = 0.1

# An application that seeds `random` would give all its replicas one jitter.
chance = random.SystemRandom()


class Outcome(Enum):
    STORED = auto()
    REFUSED = auto()  # some events are at fault; the others go again
    FAILED = auto()  # it may pass by itself
    FULL = auto()  # the dataset has no room
    BLOCKED = auto()  # someone must mend the key, the URL or the project


class Pace:
    """Times are seconds, on the monotonic clock. Only the sending thread uses it."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self.batch_size = MAX_BATCH_EVENTS
        self.failures = 0  # in a row
        self.not_before = 0.0  # from Retry-After

    def wait(self) -> float:
        """Is jittered past Retry-After too, which tells all replicas the same second."""
        backoff = self._interval * self._growth()
        return max(backoff, self.not_before - time.monotonic()) + chance.uniform(0, backoff / 2)

    def closing_wait(self) -> float:
        return max(_CLOSING_BACKOFF * (self._growth() - 1), self.not_before - time.monotonic())

    def _growth(self) -> int:
        return 1 << min(self.failures, _MAX_DOUBLINGS)

    def succeeded(self) -> None:
        self.failures, self.batch_size = 0, min(2 * self.batch_size, MAX_BATCH_EVENTS)

    def judge(self, error: Exception, size: int) -> tuple[Outcome, list[int]]:
        """Reads the failure of a batch of `size` events, and names those to drop."""
        if not isinstance(error, APIError):
            self.failures += 1
            return Outcome.FAILED, []
        self.not_before = time.monotonic() + error.retry_after
        if error.code == "retrieval_dataset_quota_exceeded":
            return Outcome.FULL, []
        if error.code == "retrieval_ingest_rate_limited":
            # No minute would ever take a batch above the limit on events.
            if error.detail.get("limit", size) < size:
                self.batch_size = max(size // 2, 1)
            return Outcome.FAILED, []
        if error.status >= 500 or error.status in (408, 429):
            self.failures += 1
            return Outcome.FAILED, []
        if at_fault := [index for index in error.indexes if index in range(size)]:
            self.failures = 0
            return Outcome.REFUSED, at_fault
        if error.status == 413:  # a proxy takes less than the server does
            if size == 1:
                return Outcome.REFUSED, [0]
            self.batch_size = size // 2
            return Outcome.FAILED, []
        self.failures += 1
        return Outcome.BLOCKED, []
