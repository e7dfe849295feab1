"""Builds, tunes and times a peer."""

import statistics
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from compare import cache, data, processes, vectors
from compare.data import Corpus, Query
from compare.peers import models
from compare.peers.inprocess import InProcess
from compare.peers.lance import Lance
from compare.peers.models import Vectors
from compare.peers.postgres import Postgres
from compare.peers.stack import Stack
from compare.table import RECALL_GOAL, Searching

STACKS: tuple[type[Stack], ...] = (Lance, Postgres, InProcess)
RERANKED = 20
TUNING_QUERIES = 300


def build(stack: Stack, corpus: Corpus, rows: Vectors) -> tuple[float, float]:
    """Indexes vectors that are already made. Returns the seconds and the peak megabytes."""
    with stack.serving():
        return processes.alone(partial(_build, stack, corpus.texts(), rows))


def _build(stack: Stack, texts: list[str], rows: Vectors) -> tuple[float, float]:
    for library in stack.libraries:
        __import__(library)
    start = time.perf_counter()
    stack.build(texts, rows)
    return time.perf_counter() - start, stack.megabytes()


def indexed(kind: type[Stack], corpus: Corpus) -> Stack:
    """The cached index, at the least effort that meets the recall goal on queries that are never timed."""

    def fill(folder: Path) -> None:
        stack = kind(folder)
        build(stack, corpus, vectors.of(corpus))
        with stack.serving():
            effort = processes.alone(
                partial(_tune, stack, *_probes(corpus, data.known_item_queries(corpus, TUNING_QUERIES, 2)))
            )
        (folder / "effort").write_text(str(effort))

    stack = kind(cache.kept(f"peers/{kind.__name__}-{corpus.key()}", fill))
    stack.effort = int((stack.folder / "effort").read_text())
    return stack


def _probes(corpus: Corpus, queries: list[Query]) -> tuple[Vectors, list[list[int]]]:
    probes = models.fastembed().embed([query.text for query in queries])
    return probes, vectors.exact_ten(probes, [vectors.of(corpus)])


def _tune(stack: Stack, probes: Vectors, exact: list[list[int]]) -> int:
    stack.open()
    return next((e for e in stack.efforts if _recall(stack, e, probes, exact) >= RECALL_GOAL), stack.efforts[-1])


def _recall(stack: Stack, effort: int, probes: Vectors, exact: list[list[int]]) -> float:
    stack.set_effort(effort)
    return data.recall([stack.nearest(probe) for probe in probes], exact)


@dataclass
class Pass:
    seconds: list[float]
    rankings: list[list[int]]
    megabytes: float


def search(stack: Stack, runtime: str, corpus: Corpus, queries: list[Query], rerank: bool) -> Searching:
    """Half the queries go to one process with every core, and half to one process a core. The peer keeps the better
    latency and the better throughput."""
    cache.progress(f"searching with {stack.label} and {runtime}")
    texts, half, count = [query.text for query in queries], len(queries) // 2, len(processes.CORES)
    rest = texts[half:]
    shares = [rest[i * len(rest) // count : (i + 1) * len(rest) // count] for i in range(count)]
    with stack.serving():
        modes = [
            processes.together([partial(_search, stack, runtime, share, rerank) for share in mode])
            for mode in ([texts[:half]], shares)
        ]
    ids = [document["id"] for document in corpus.documents()]
    return Searching(
        p50_ms=min(1000 * statistics.median(s for p in mode for s in p.seconds) for mode in modes),
        per_second=max(sum(len(p.seconds) / sum(p.seconds) for p in mode) for mode in modes),
        ndcg=data.ndcg([[ids[row] for row in rows] for mode in modes for p in mode for rows in p.rankings], queries),
        megabytes=modes[0][0].megabytes,
    )


def _search(stack: Stack, runtime: str, queries: list[str], rerank: bool) -> Pass:
    model = models.RUNTIMES[runtime]()
    stack.open()
    stack.set_effort(stack.effort)

    def answer(query: str) -> list[int]:
        found = stack.search(query, model.embed([query])[0], RERANKED if rerank else 10)
        if rerank:
            scores = model.score(query, [text for _, text in found])
            found = [hit for _, hit in sorted(zip(scores, found, strict=True), reverse=True)]
        return [row for row, _ in found[:10]]

    for query in data.warm_ups(queries):
        answer(query)
    processes.await_the_others()
    seconds, rankings = [], []
    for query in queries:
        start = time.perf_counter()
        rankings.append(answer(query))
        seconds.append(time.perf_counter() - start)
    return Pass(seconds, rankings, stack.megabytes())


def recall(stack: Stack, corpus: Corpus, queries: list[Query]) -> float:
    with stack.serving():
        return processes.alone(partial(_open_and_recall, stack, *_probes(corpus, queries)))


def _open_and_recall(stack: Stack, probes: Vectors, exact: list[list[int]]) -> float:
    stack.open()
    return _recall(stack, stack.effort, probes, exact)
