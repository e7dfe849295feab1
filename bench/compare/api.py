"""The calls that set a measurement up. Timed requests go through load.py."""

import contextlib
import http.client
import itertools
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

COMPILE_SECONDS = 4 * 3600
UPLOAD_BATCH = 1000


def until(holds: Callable[[], bool], seconds: float) -> None:
    start = time.monotonic()
    while not holds():
        waited = time.monotonic() - start
        if waited > seconds:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(min(1, 0.01 + waited / 200))  # polling then adds at most 0.5% to a timed wait


@dataclass
class Api:
    address: str
    credentials: Mapping[str, Any]

    def send(self, method: str, path: str, body: object = None) -> tuple[int, bytes]:
        headers = {"Authorization": f"Bearer {self.credentials.get('api_key')}", "Content-Type": "application/json"}
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=600)) as link:
            link.request(method, path, None if body is None else orjson.dumps(body), headers)
            reply = link.getresponse()
            return reply.status, reply.read()

    def __call__(self, method: str, path: str, body: object = None) -> Any:
        status, reply = self.send(method, path, body)
        if status >= 300:
            raise RuntimeError(f"{method} {path}: {status} {reply[:300]!r}")
        return orjson.loads(reply)

    def unlimited_dataset(self) -> str:
        """Lifts the first dataset's limits, and returns its path."""
        path = "/api/v1/projects/{account}/{project}/datasets/{dataset_id}".format_map(self.credentials)
        limits = {
            "expected_revision": self("GET", f"{path}/retrieval-settings")["revision"],
            "storage": {"max_retained_events": 10**7, "max_retained_text_bytes": 2**36},
            "ingest_limits": {"requests_per_utc_minute": 10**7, "events_per_utc_minute": 10**7},
        }
        self("PATCH", f"{path}/retrieval-settings", limits)
        return path


@dataclass
class Collection:
    api: Api
    name: str = "bench"

    @property
    def path(self) -> str:
        return f"/api/v1/collections/{self.name}"

    def create(self) -> "Collection":
        self.api("POST", "/api/v1/collections", {"id": self.name})
        return self

    def publish(self, documents: Iterable[Mapping[str, object]]) -> float:
        """Returns the seconds from the first upload until a search is answered from the new World."""
        start, remaining = time.perf_counter(), iter(documents)
        while batch := list(itertools.islice(remaining, UPLOAD_BATCH)):
            self.api("POST", f"{self.path}/documents", {"documents": batch})
        version = self.api("POST", f"{self.path}/worlds", {})["version"]
        self.api("POST", f"{self.path}/worlds/{version}/activate", {})

        def serves() -> bool:
            state, world = self.api("GET", self.path), self.api("GET", f"{self.path}/worlds/{version}")
            if world["status"] == "failed" or (state["retrievalIndex"] or {}).get("status") == "failed":
                raise RuntimeError(f"the compile failed: {world} {state}")
            return bool(state["activeVersion"] == version and state["retrievalIndex"]["status"] == "compiled")

        until(serves, COMPILE_SECONDS)
        undegraded(self.api("POST", f"{self.path}/search", {"query": "first search", "rerank": False}))
        return time.perf_counter() - start

    def refresh(self) -> None:
        """Compiles again if the index was made by a build with another profile."""

        def whole() -> bool:
            status, reply = self.api.send("POST", f"{self.path}/retrieval-index", {})
            if status != 200 and b"STILL_COMPILING" not in reply:
                raise RuntimeError(f"rebuilding the index: {status} {reply[:300]!r}")
            return status == 200

        until(whole, COMPILE_SECONDS)


def undegraded(answer: Any) -> list[Any]:
    """A search's results. One that skipped a stage did less work, and must not be counted."""
    if answer["degradations"]:
        raise RuntimeError(f"a search was degraded: {answer['degradations']}")
    return list(answer["results"])
