"""A reviewer's requests as one dataset grows tenfold."""

import itertools
import statistics

from compare import events, load, product
from compare.load import Request
from compare.options import Options
from compare.table import Table

ROUNDS = 200
WARM_UP_ROUNDS = 10


def _round(dataset: str, event: int) -> dict[str, Request]:
    """Each round writes, so no read is answered by what an earlier one left."""
    review = {"expected_revision": 1, "kept_ranks": [1], "negative_mode": "none"}
    return {
        "list": Request("GET", f"{dataset}/retrieval-events"),
        "group": Request("GET", f"{dataset}/retrieval-events?group=query"),
        "promote": Request("POST", f"{dataset}/retrieval-events/search-{event}/promote", review),
        "settings": Request("GET", f"{dataset}/retrieval-settings"),
    }


def run(options: Options, table: Table) -> None:
    p95s, tenth = [], options.events // 10
    with product.fresh(product.NO_MODELS) as rankloop:
        api, dataset = rankloop.api, rankloop.api.unlimited_dataset()
        source = events.events(options.paragraphs, api.credentials["model"])
        for held, size in (0, tenth), (tenth, options.events):
            load.send(api, events.batches(dataset, itertools.islice(source, size - held)), clients=4)
            rankloop.settle()
            rounds = [_round(dataset, event) for event in range(held, size, max(1, (size - held) // ROUNDS))]
            names, taken = list(rounds[0]), load.send(api, (r for each in rounds for r in each.values())).milliseconds
            timed = taken[WARM_UP_ROUNDS * len(names) :]
            p95s.append({name: statistics.quantiles(timed[i :: len(names)], n=20)[-1] for i, name in enumerate(names)})
            figures = "  ".join(f"{name} {ms:.2f}" for name, ms in p95s[-1].items())
            table.line(f"{size:,} events, p95 in ms", f"{figures}  peak {rankloop.megabytes('api'):5.0f} MB")
    small, large = p95s
    for name in small:
        table.at_most(f"{name} p95, times that at a tenth", large[name] / small[name], 2)
