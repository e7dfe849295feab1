"""Reports through the API, against pgbench on the very same Postgres."""

import itertools

from compare import events, load, product
from compare.load import Request
from compare.options import Options
from compare.peers import pgbench
from compare.table import Table


def run_reports(options: Options, table: Table) -> None:
    table.at_least("rate, times pgbench with a shared counter", _ratio(options, table, batched=False, clients=64), 2)


def run_batches(options: Options, table: Table) -> None:
    table.at_least(
        "rate, percent of pgbench's bare inserts", 100 * _ratio(options, table, batched=True, clients=16), 40
    )


def _ratio(options: Options, table: Table, batched: bool, clients: int) -> float:
    with product.fresh(product.NO_MODELS) as rankloop:
        api, dataset = rankloop.api, rankloop.api.unlimited_dataset()
        sent = list(itertools.islice(events.events(options.paragraphs, api.credentials["model"]), options.reports))
        url = rankloop.program("api").environ()["DATABASE_URL"]
        theirs = pgbench.rows_a_second(url, sent[: events.BATCH if batched else 1], not batched, clients)
        singles = (Request("POST", f"{dataset}/retrieval-events", event) for event in sent)
        ours = len(sent) / load.send(api, events.batches(dataset, sent) if batched else singles, clients).seconds
        stored = api("GET", f"{dataset}/retrieval-settings")["workflow"]["retained_events"]
        if stored != len(sent):
            raise RuntimeError(f"{len(sent)} events were accepted and {stored} stored")
        table.line(
            f"Rankloop, {clients} clients", f"{ours:8,.0f} events a second  peak {rankloop.megabytes('api'):5.0f} MB"
        )
    table.line(f"pgbench, {clients} clients", f"{theirs:8,.0f} events a second")
    return ours / theirs
