import contextlib
import importlib.metadata
import platform
import re
import signal
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from compare import options, processes
from compare.options import Options
from compare.rows import compiling, first_stage, full, idle, ingestion, million, review
from compare.table import Table


class Row(NamedTuple):
    title: str
    run: Callable[[Options, Table], None]
    prepare: Callable[[Options], object] | None = None


ROWS = {
    "full": Row("full search, 20 reranked", full.run, full.prepare),
    "first-stage": Row("search without reranking", first_stage.run, first_stage.prepare),
    "million": Row("the same at ten times the size, on generated vectors", million.run, million.prepare),
    "compile": Row("upload to searchable, then after a 1% edit", compiling.run),
    "workers": Row("a second worker on its own core", compiling.run_workers),
    "reports": Row("single reports from 64 clients", ingestion.run_reports),
    "batches": Row("batches of 50 reports", ingestion.run_batches),
    "review": Row("review at ten times the events", review.run),
    "idle": Row("an idle api with both models loaded", idle.run),
}
PEERS = ("lancedb", "bm25s", "faiss-cpu", "fastembed", "sentence-transformers", "torch", "onnxruntime")


def main() -> int:
    chosen, table = options.parse(ROWS, judged_rows=["full"]), Table()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are stopped on the way out
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{cpu[1] if cpu else platform.machine()}, {len(processes.CORES)} cores")
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS))
    broken = False
    for table.row in chosen.rows:
        row, start = ROWS[table.row], time.monotonic()
        print(f"\n{table.row}: {row.title}", flush=True)
        try:
            if row.prepare:
                row.prepare(chosen)
            if not chosen.prepare:
                row.run(chosen, table)
        except Exception:  # noqa: BLE001 - the other rows are still worth their time
            traceback.print_exc()
            table.judge("ran to its end", "", met=False)
            broken = True
        print(f"  ({time.monotonic() - start:.0f} s)")
    if table.missed:
        print("\nMissed:", "; ".join(table.missed))
    else:
        print("\nThe cache is ready." if chosen.prepare else "\nEvery goal of these rows is met.")
    return int(broken or (chosen.check and bool(table.missed)))


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        sys.exit(main())
    sys.exit(130)
