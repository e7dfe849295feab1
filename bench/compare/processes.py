"""Runs each peer in processes of its own, so that its threads and its memory are its own."""

import multiprocessing
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import TypeVar

CORES = sorted(os.sched_getaffinity(0))
THREAD_LIMITS = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS", "LANCE_CPU_THREADS")
SETUP_SECONDS = 900

T = TypeVar("T")

_barrier: Barrier


def together(tasks: Sequence[Callable[[], T]]) -> list[T]:
    """Runs each task in a new process, on an equal share of the cores."""
    context = multiprocessing.get_context("spawn")
    arguments = (context.Barrier(len(tasks)), len(CORES) // len(tasks))
    with ProcessPoolExecutor(len(tasks), context, _enter, arguments) as pool:
        return [future.result() for future in [pool.submit(_run, task) for task in tasks]]


def alone(task: Callable[[], T]) -> T:
    return together([task])[0]


def _enter(barrier: Barrier, threads: int) -> None:
    global _barrier
    _barrier = barrier
    os.environ.update(dict.fromkeys(THREAD_LIMITS, str(threads)))


def _run(task: Callable[[], T]) -> T:
    try:
        return task()
    except BaseException:
        _barrier.abort()
        raise


def threads() -> int:
    """This task's share of the cores."""
    return int(os.environ.get(THREAD_LIMITS[0], len(CORES)))


def await_the_others() -> None:
    """Returns once every task has loaded what it needs, so that all are timed at once."""
    _barrier.wait(SETUP_SECONDS)


def megabytes(pid: int, field: str = "VmHWM") -> float:
    """A process's resident memory, mapped files included: its peak, or with VmRSS its present size."""
    return int(re.findall(rf"{field}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6
