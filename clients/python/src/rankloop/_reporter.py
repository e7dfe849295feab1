"""Reports searches from an application server, in the background."""

import atexit
import contextlib
import logging
import os
import threading
import time

from ._client import Dataset
from ._event import MAX_BATCH_BYTES, MAX_RESULTS, encode_event, plausible
from ._pace import Outcome, Pace, chance
from ._queue import Bounds, Queue, Stats
from .types import Event

_log = logging.getLogger("rankloop")


class Reporter:
    """Queues searches in memory and sends them in slow batches.

    A request never waits for Rankloop, or fails with it. Keep one for the life of the process; it is closed
    at exit. Threads may share it, and after a fork the child has a queue of its own, empty at first.
    Failed requests are logged as warnings by the logger `rankloop`, without the events' text.

    Args:
        interval: The least seconds between requests, to which up to half as much is added at random.
            The default keeps ten processes within a dataset's 60 requests a minute.
        max_queue_events: Bounds the queue, with `max_queue_bytes`.
        sample_rate: The share of events to keep.
        max_repeats: Caps how often one query is reported in an hour.
    """

    def __init__(
        self,
        dataset: Dataset,
        *,
        interval: float = 10,
        max_queue_events: int = 1000,
        max_queue_bytes: int = 16 * 2**20,
        sample_rate: float = 1,
        max_repeats: int | None = None,
    ) -> None:
        if not (interval > 0 and 0 <= sample_rate <= 1):
            raise ValueError("interval must be above 0, and sample_rate from 0 to 1")
        self._dataset, self._interval, self._sample_rate = dataset, interval, sample_rate
        self._bounds = Bounds(max_queue_events, max_queue_bytes, max_repeats)
        self._senders: dict[int, _Sender] = {}
        atexit.register(self.close)

    def _sender(self) -> "_Sender":
        # A fork copies locks that may be held and events that the parent will send, but no thread.
        # Going by the process id also covers servers that fork from C, where Python's hooks may not run.
        pid = os.getpid()
        return self._senders.get(pid) or self._senders.setdefault(
            pid, _Sender(self._dataset, Queue(self._bounds), Pace(self._interval))
        )

    def report(self, event: Event) -> bool:
        """Queues a copy of an event, with its first 20 results.

        It never waits or raises: an event that it cannot take is counted in `stats`, and the answer is false.
        """
        sender = self._sender()
        if self._sample_rate < 1 and chance.random() >= self._sample_rate:
            return sender.queue.drop("sampled")
        try:
            event = {**event, "results": list(event["results"])[:MAX_RESULTS]}
            if not plausible(event) or len(encoded := encode_event(event)) > MAX_BATCH_BYTES:
                return sender.queue.drop("invalid")
            queued = sender.queue.add(encoded, event["query"])
        except Exception:  # noqa: BLE001 - whatever the caller passed must not fail their request
            return sender.queue.drop("invalid")
        sender.start()
        return queued

    def stats(self) -> Stats:
        """Accounts for every event that this process gave to `report`."""
        return self._sender().queue.stats()

    def close(self, timeout: float = 5) -> Stats:
        """Sends what is queued, for at most `timeout` seconds. What is left then is dropped as "closed"."""
        atexit.unregister(self.close)
        self._sender().close(timeout)
        return self.stats()

    def __enter__(self) -> "Reporter":  # noqa: PYI034 - Self needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Sender:
    """One process's queue, and the thread that empties it."""

    def __init__(self, dataset: Dataset, queue: Queue, pace: Pace) -> None:
        self._dataset, self.queue, self._pace = dataset, queue, pace
        self._thread = threading.Thread(target=self._run, name="rankloop-reporter", daemon=True)
        self._unstarted = threading.Lock()
        self._closing = threading.Event()
        self._deadline = 0.0

    def start(self) -> None:
        """Starts the thread at the first event, so that a server's parent process can fork without one."""
        if self._unstarted.acquire(blocking=False):
            try:
                self._thread.start()
            except RuntimeError:  # no thread is to be had now; the next event tries again
                self._unstarted.release()

    def close(self, timeout: float) -> None:
        self.queue.closed = True
        self._deadline = time.monotonic() + timeout
        self._closing.set()
        with contextlib.suppress(RuntimeError):  # it never started
            self._thread.join(timeout)
        self.queue.abandon()

    def _run(self) -> None:
        while not self._closing.wait(self._pace.wait()):
            self._send()
        self._pace.failures = 0
        while self.queue.stats().queued and (wait := self._pace.closing_wait()) < self._deadline - time.monotonic():
            time.sleep(wait)
            if self._send() is Outcome.BLOCKED:
                return

    def _send(self) -> Outcome:
        """Makes one request, if anything is queued."""
        batch = self.queue.peek(self._pace.batch_size)
        if not batch:
            return Outcome.STORED
        try:
            self._dataset.report_json(batch)
        except Exception as error:  # noqa: BLE001 - the thread must outlive any reply
            outcome, at_fault = self._pace.judge(error, len(batch))
            self.queue.mark_refused(at_fault)
            if outcome is Outcome.FULL:
                self.queue.paused_until = self._pace.not_before
            _log.warning("rankloop: reporting failed, %d dropped: %s", len(at_fault), error)
            return outcome
        self._pace.succeeded()
        self.queue.mark_sent(len(batch))
        return Outcome.STORED
