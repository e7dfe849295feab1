"""Arranges one split's pairs into batches in which no known positive serves as a negative."""

import random
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Pair:
    anchor: str
    positive: str
    negative: str | None = None


def passage_key(text: str) -> str:
    """Is equal for what the server takes as the same passage."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def query_key(text: str) -> str:
    """Is equal for what the server takes as the same query."""
    return passage_key(text.casefold())


@dataclass(frozen=True)
class Batch:
    """Row i teaches `queries[i]` to prefer `passages[targets[i]]` to each passage that `hidden[i]` does not name."""

    queries: list[str]
    passages: list[str]
    targets: list[int]
    hidden: list[list[int]]
    """The other known positives of each row's query."""


class Split:
    """The pairs of one split, and what they say of each query."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.pairs = list(pairs)
        self.passages: dict[str, str] = {}
        """One spelling of each passage, by its key."""
        self.positives: dict[str, set[str]] = {}
        """The keys of each query's positives, by the query's key."""
        for pair in self.pairs:
            self.positives.setdefault(query_key(pair.anchor), set()).add(passage_key(pair.positive))
            for text in filter(None, (pair.positive, pair.negative)):
                self.passages.setdefault(passage_key(text), text)
        self._keys = list(self.passages)
        self.trainable = [pair for pair in self.pairs if len(self._known(pair)) < len(self._keys)]
        """Leaves out a pair whose query has every passage of the split as a positive: nothing can oppose it."""

    def _known(self, pair: Pair) -> set[str]:
        return self.positives[query_key(pair.anchor)]

    def batches(self, size: int, chance: random.Random) -> Iterator[Batch]:
        """One epoch: each trainable pair once, in a random order."""
        order = chance.sample(self.trainable, len(self.trainable))
        for start in range(0, len(order), size):
            yield self._batch(order[start : start + size], chance)

    def _batch(self, pairs: list[Pair], chance: random.Random) -> Batch:
        columns: dict[str, int] = {}
        for pair in pairs:
            for text in filter(None, (pair.positive, pair.negative)):
                columns.setdefault(passage_key(text), len(columns))
        known = [self._known(pair) for pair in pairs]
        for positives in known:
            if positives.issuperset(columns):  # the pair has no partner here
                columns[self._borrow(positives, chance)] = len(columns)
        targets = [columns[passage_key(pair.positive)] for pair in pairs]
        hidden = [
            [column for key, column in columns.items() if key in positives and column != target]
            for positives, target in zip(known, targets, strict=True)
        ]
        return Batch([pair.anchor for pair in pairs], [self.passages[key] for key in columns], targets, hidden)

    def _borrow(self, positives: set[str], chance: random.Random) -> str:
        # Of any len(positives) + 1 passages, one is safe.
        return next(key for key in chance.sample(self._keys, len(positives) + 1) if key not in positives)
