"""Search without reranking at ten times the size, against itself. Both sizes get their vectors the same way."""

from compare import data, load
from compare.options import Options
from compare.rows.first_stage import RECALL_QUERIES
from compare.served import Served
from compare.table import RECALL_GOAL, Table

COPIES = (1, 10)


def prepare(options: Options) -> None:
    for copies in COPIES:
        Served(options.corpus(options.regions), copies).prepare()


def run(options: Options, table: Table) -> None:
    corpus, sizes = options.corpus(options.regions), []
    queries = data.known_item_queries(corpus, options.queries)
    for copies in COPIES:
        served = Served(corpus, copies)
        with served.running() as rankloop:
            found = load.search(rankloop, queries, rerank=False)
            recall = served.recall(rankloop, queries[:RECALL_QUERIES])
        sizes.append(found)
        table.line(
            f"{served.size:,} regions",
            f"p50 {found.p50_ms:8.2f} ms  recall@10 {recall:.3f}  peak {found.megabytes:5.0f} MB",
        )
    small, large = sizes
    table.at_most("p50, times that at a tenth", large.p50_ms / small.p50_ms, 4)
    table.at_least("dense recall@10", recall, RECALL_GOAL)
    table.at_most("peak resident MB", large.megabytes, 1500)
