"""From the first upload to the first search, with every vector made anew."""

import contextlib
import statistics

from compare import cache, data, load, processes, product, vectors
from compare.api import Collection
from compare.data import Document
from compare.options import Options
from compare.peers import models, trial
from compare.table import Table

EDITS = 3
QUALITY_QUERIES = 300


def run(options: Options, table: Table) -> None:
    corpus = options.corpus(options.compile_documents)
    documents, queries = corpus.documents(), data.known_item_queries(corpus, QUALITY_QUERIES)
    table.line(options.paragraphs.name, f"{len(documents):,} paragraphs")
    with product.fresh({}) as rankloop:
        collection = Collection(rankloop.api).create()
        ours = collection.publish(documents)
        memory = rankloop.megabytes("api") + rankloop.megabytes("worker")
        ndcg = load.ndcg(load.searches(rankloop.api, [query.text for query in queries], rerank=False)[1], queries)
        edits = []
        for edit in range(EDITS):
            rankloop.settle()
            edits.append(collection.publish([d | {"text": d["text"] + " Revised."} for d in documents[edit::100]]))
    table.line("Rankloop", f"{ours:7.1f} s  nDCG@10 {ndcg:.3f}  peak {memory:5.0f} MB")
    table.line("Rankloop after a 1% edit", f"{statistics.median(edits):7.2f} s")

    models.exported()
    embedded = {name: vectors.embed(name, corpus.texts()) for name in (models.ONNX_INT8, models.FASTEMBED)}
    runtime = min(embedded, key=lambda name: embedded[name][1])
    rows, embedding, embedding_memory = embedded[runtime]
    table.line(f"the peers' embedding, by {runtime}", f"{embedding:7.1f} s")
    peers = []
    for kind in trial.STACKS:
        with product.scratch() as folder:
            stack = kind(folder)
            seconds, memory = trial.build(stack, corpus, rows)
            ndcg = trial.search(stack, models.FASTEMBED, corpus, queries, rerank=False).ndcg
        peers.append(embedding + seconds)
        table.line(kind.label, f"{peers[-1]:7.1f} s  nDCG@10 {ndcg:.3f}  peak {max(memory, embedding_memory):5.0f} MB")
    table.at_least("speed, times the fastest", min(peers) / ours, 2)
    table.at_most("a 1% edit, percent of a full compile", 100 * statistics.median(edits) / ours, 5)


def run_workers(options: Options, table: Table) -> None:
    if len(processes.CORES) < 2:
        raise RuntimeError("this row needs two cores")
    documents = options.corpus(options.compile_documents // 4).documents()
    table.line(options.paragraphs.name, f"{len(documents):,} paragraphs")
    one, two = (_compile_on(processes.CORES[:count], documents) for count in (1, 2))
    table.line("one worker", f"{one:7.1f} s")
    table.line("two workers", f"{two:7.1f} s")
    table.at_least("speed, times one worker's", one / two, 1.7)


def _compile_on(cores: list[int], documents: list[Document]) -> float:
    """The whole installation runs on the first core, and one more worker on each of the others."""
    cache.progress(f"compiling on {len(cores)} of the cores")
    first, *others = (["taskset", "--cpu-list", str(core)] for core in cores)
    with product.fresh({}, first) as rankloop, product.scratch() as folder, contextlib.ExitStack() as workers:
        worker = rankloop.program("worker")
        for pinned in others:
            workers.enter_context(product.child([*pinned, worker.exe()], worker.environ(), folder / "log"))
        Collection(rankloop.api, "warm-up").create().publish([d | {"text": d["text"][::-1]} for d in documents[:500]])
        rankloop.settle()
        return Collection(rankloop.api).create().publish(documents)
