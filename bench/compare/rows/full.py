"""Full search of a judged collection, against LanceDB with each way of running the models."""

from pathlib import Path

from compare import data, load, product
from compare.options import Options
from compare.peers import models, trial
from compare.peers.lance import Lance
from compare.peers.stack import Stack
from compare.table import Table


def prepare(options: Options) -> tuple[Stack, Path]:
    corpus = data.beir_corpus(options.beir)
    return trial.indexed(Lance, corpus), product.compiled(corpus.key(), corpus.documents, {})


def run(options: Options, table: Table) -> None:
    corpus, queries = data.beir_corpus(options.beir), data.beir_queries(options.beir)[: options.reranked_queries]
    lance, home = prepare(options)
    table.line(options.beir.name, f"{len(corpus.documents()):,} documents, {len(queries)} queries")
    with product.running(home, {}) as rankloop:
        ours = load.search(rankloop, queries, rerank=True)
    table.line("Rankloop", ours)
    peers = {}
    for runtime in models.RUNTIMES:
        peers[runtime] = trial.search(lance, runtime, corpus, queries, rerank=True)
        table.line(f"LanceDB, {runtime}", peers[runtime])
    table.at_least("p50, times the fastest", min(peer.p50_ms for peer in peers.values()) / ours.p50_ms, 2)
    table.at_least(
        "throughput, times the fastest", ours.per_second / max(peer.per_second for peer in peers.values()), 2
    )
    table.at_least("p50, times the PyTorch default", peers[models.PYTORCH].p50_ms / ours.p50_ms, 5)
    table.at_least("nDCG@10 less the best peer's", ours.ndcg - max(peer.ndcg for peer in peers.values()), 0)
