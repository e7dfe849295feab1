"""A corpus's vectors, embedded once, and the exact neighbours that recall is measured against."""

import hashlib
import os
import time
from collections.abc import Iterable
from functools import partial

import numpy as np

from compare import cache, processes
from compare.data import Corpus
from compare.peers import models
from compare.peers.models import Vectors

PART = 5000


def of(corpus: Corpus) -> Vectors:
    """Embeds in parts, so that an interrupted run resumes and a longer sample reuses a shorter one."""
    models.exported()
    texts = corpus.texts()
    return np.concatenate([_part(texts[at : at + PART]) for at in range(0, len(texts), PART)])


def _part(texts: list[str]) -> Vectors:
    name = hashlib.sha256(repr(texts).encode()).hexdigest()[:16]
    folder = cache.kept(f"vectors/{name}", lambda f: np.save(f / "rows.npy", embed(models.FASTEMBED, texts)[0]))
    return np.asarray(np.load(folder / "rows.npy"))


def embed(runtime: str, texts: list[str]) -> tuple[Vectors, float, float]:
    """Embeds with one single-threaded process a core. Returns the vectors, the seconds and the peak megabytes."""
    count = len(processes.CORES)
    shares = [texts[i * len(texts) // count : (i + 1) * len(texts) // count] for i in range(count)]
    vectors, seconds, memory = zip(*processes.together([partial(_embed, runtime, s) for s in shares]), strict=True)
    return np.concatenate(vectors), max(seconds), sum(memory)


def _embed(runtime: str, texts: list[str]) -> tuple[Vectors, float, float]:
    model = models.RUNTIMES[runtime]()
    model.embed(texts[:1])
    processes.await_the_others()
    start = time.perf_counter()
    return model.embed(texts), time.perf_counter() - start, processes.megabytes(os.getpid())


def exact_ten(queries: Vectors, parts: Iterable[Vectors]) -> list[list[int]]:
    """Each query's ten nearest rows in fp32. The rows come in parts, as a million need not fit in memory."""
    import faiss

    best, offset = faiss.ResultHeap(len(queries), 10, keep_max=True), 0
    for part in parts:
        scores, rows = faiss.knn(queries, part, 10, faiss.METRIC_INNER_PRODUCT)
        best.add_result(scores, rows + offset)
        offset += len(part)
    best.finalize()
    return [list(map(int, rows)) for rows in best.I]
