"""Times HTTP requests with bench/load, whose own cost is small beside the server's."""

import statistics
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from compare import cache, data, processes
from compare.api import Api, Collection, undegraded
from compare.data import Query
from compare.product import Installation
from compare.table import Searching


class Request(NamedTuple):
    method: str
    path: str
    body: object = None


@dataclass
class Timings:
    seconds: float
    milliseconds: list[float]
    replies: list[str]


def send(api: Api, requests: Iterable[Request], clients: int = 1) -> Timings:
    """Each client sends the next request once it has its last answer. Any answer but a 2xx is an error."""
    lines = b"".join(orjson.dumps(request._asdict(), option=orjson.OPT_APPEND_NEWLINE) for request in requests)
    command = [str(cache.FOLDER / "load"), "-address", api.address, "-clients", str(clients)]
    environment = {"RANKLOOP_API_KEY": api.credentials["api_key"]}
    done = subprocess.run(command, input=lines, env=environment, stdout=subprocess.PIPE, check=True)
    return Timings(**orjson.loads(done.stdout))


def searches(api: Api, queries: list[str], clients: int = 1, **fields: Any) -> tuple[Timings, list[list[Any]]]:
    path = f"{Collection(api).path}/search"
    timings = send(
        api, (Request("POST", path, {"query": q, "onePerDocument": True, **fields}) for q in queries), clients
    )
    return timings, [undegraded(orjson.loads(reply)) for reply in timings.replies]


def ndcg(results: list[list[Any]], queries: list[Query]) -> float:
    return data.ndcg([[hit["documentId"] for hit in hits] for hits in results], queries)


def search(rankloop: Installation, queries: list[Query], rerank: bool) -> Searching:
    """Half the queries come from one client, for latency, and half from one client a core, for throughput."""
    cache.progress("searching with Rankloop")
    texts, half = [query.text for query in queries], len(queries) // 2
    Collection(rankloop.api).refresh()
    searches(rankloop.api, data.warm_ups(texts[:half]), rerank=rerank)
    alone, first = searches(rankloop.api, texts[:half], rerank=rerank)
    busy, second = searches(rankloop.api, texts[half:], len(processes.CORES), rerank=rerank)
    return Searching(
        p50_ms=statistics.median(alone.milliseconds),
        per_second=len(second) / busy.seconds,
        ndcg=ndcg(first + second, queries),
        megabytes=rankloop.megabytes("api"),
    )
