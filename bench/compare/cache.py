"""Keeps between runs what is slow to make and not being timed."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

FOLDER = Path(os.environ["RANKLOOP_BENCH_CACHE"])


def progress(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)


def kept(name: str, fill: Callable[[Path], object]) -> Path:
    """Returns a folder of the cache, filling it first unless an earlier run finished doing so."""
    folder = FOLDER / name
    if not (folder / "whole").exists():
        progress(f"making {name}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fill(folder)
        (folder / "whole").touch()
    return folder
