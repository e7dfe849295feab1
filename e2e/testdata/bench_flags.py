"""Runs the benchmark as far as its own flag parser, without the 6 GB of peers that it imports."""

import importlib
import sys
from collections.abc import Collection
from unittest.mock import MagicMock

while True:
    try:
        bench = importlib.import_module("compare.__main__")
        break
    except ModuleNotFoundError as missing:
        if missing.name is None or missing.name.startswith("compare"):
            raise
        sys.modules[missing.name] = MagicMock(__path__=[], __spec__=None)

parse = bench.options.parse


def parse_and_stop(rows: Collection[str], judged_rows: Collection[str]) -> None:
    parse(rows, judged_rows)
    sys.exit(0)


bench.options.parse = parse_and_stop
bench.main()
