"""The command line."""

import argparse
from collections.abc import Collection
from pathlib import Path

from compare.data import Corpus
from compare.processes import CORES


class Options(argparse.Namespace):
    rows: list[str]
    beir: Path
    paragraphs: Path
    check: bool
    prepare: bool
    reranked_queries: int
    queries: int
    regions: int
    compile_documents: int
    reports: int
    events: int

    def corpus(self, size: int) -> Corpus:
        corpus = Corpus(self.paragraphs, size)
        if (found := len(corpus.documents())) < size:
            raise ValueError(f"{self.paragraphs} holds {found:,} documents, and this row needs {size:,}")
        return corpus


def sample(text: str) -> int:
    """Every client of a throughput pass needs something to send."""
    size, least = int(text), 2 * len(CORES)
    if size < least:
        raise argparse.ArgumentTypeError(f"must be at least {least}")
    return size


def parse(rows: Collection[str], judged_rows: Collection[str]) -> Options:
    """Reads the flags. The judged rows take their text from --beir, and the others from --paragraphs."""
    flags = argparse.ArgumentParser("scripts/bench", description="Times Rankloop beside its peers. See docs/speed.md.")
    flags.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows)}; default: all")
    flags.add_argument(
        "--beir", type=Path, metavar="FOLDER", help="a judged collection in BEIR layout, such as SciFact"
    )
    flags.add_argument(
        "--paragraphs", type=Path, metavar="FILE", help="JSON Lines of _id, title and text; may be gzipped"
    )
    flags.add_argument("--check", action="store_true", help="exit with 1 if a goal is missed")
    flags.add_argument("--prepare", action="store_true", help="fill the cache and time nothing")
    for flag, default, meaning in (
        ("--reranked-queries", 300, "judged queries in `full`"),
        ("--queries", 2000, "queries in `first-stage` and `million`"),
        ("--regions", 100_000, "paragraphs in `first-stage`; `million` adds ten times as many"),
        ("--compile-documents", 20_000, "paragraphs in `compile`; `workers` takes a quarter"),
        ("--reports", 50_000, "events in `reports` and `batches`"),
        ("--events", 100_000, "events in `review`, which is also timed at a tenth of them"),
    ):
        flags.add_argument(flag, type=sample, default=default, metavar="N", help=f"{meaning} (default {default})")
    options = flags.parse_intermixed_args(namespace=Options())
    options.rows = options.rows or list(rows)
    for row in options.rows:
        if row not in rows:
            flags.error(f"there is no row {row}")
        flag, path = ("--beir", options.beir) if row in judged_rows else ("--paragraphs", options.paragraphs)
        if not (path and path.exists()):
            flags.error(f"{path} does not exist" if path else f"the row {row} needs {flag}")
    return options
