"""The Python client of Rankloop: search collections, report searches and review them."""

from ._client import Client, Collection, Dataset
from ._error import APIError
from ._queue import DropReason, Stats
from ._reporter import Reporter
from .types import Event, Result

__all__ = ["APIError", "Client", "Collection", "Dataset", "DropReason", "Event", "Reporter", "Result", "Stats"]
