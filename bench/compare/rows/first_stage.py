"""Hybrid search without reranking, query embedding included, against each stack."""

from pathlib import Path

from compare import data, load, product
from compare.options import Options
from compare.peers import models, trial
from compare.peers.stack import Stack
from compare.served import Served
from compare.table import RECALL_GOAL, Table

RECALL_QUERIES = 500


def prepare(options: Options) -> tuple[list[Stack], Path]:
    corpus = options.corpus(options.regions)
    stacks = [trial.indexed(kind, corpus) for kind in trial.STACKS]
    Served(corpus, 1).prepare()
    return stacks, product.compiled(corpus.key(), corpus.documents, {})


def run(options: Options, table: Table) -> None:
    corpus, (stacks, home) = options.corpus(options.regions), prepare(options)
    queries = data.known_item_queries(corpus, options.queries)
    table.line(options.paragraphs.name, f"{options.regions:,} paragraphs, {len(queries)} queries")
    with product.running(home, {}) as rankloop:
        ours = load.search(rankloop, queries, rerank=False)
    served = Served(corpus, 1)
    with served.running() as rankloop:
        recall = served.recall(rankloop, queries[:RECALL_QUERIES])
    table.line("Rankloop", f"{ours}  recall@10 {recall:.3f}")
    peers = []
    for stack in stacks:
        peers.append(trial.search(stack, models.FASTEMBED, corpus, queries, rerank=False))
        theirs = trial.recall(stack, corpus, queries[:RECALL_QUERIES])
        table.line(f"{stack.label}, ef {stack.effort}", f"{peers[-1]}  recall@10 {theirs:.3f}")
    table.at_least("p50, times the fastest", min(peer.p50_ms for peer in peers) / ours.p50_ms, 2)
    table.at_least("dense recall@10", recall, RECALL_GOAL)
