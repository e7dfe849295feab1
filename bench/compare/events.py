"""Reported searches of about 3 KB, whose queries repeat as real traffic does."""

import itertools
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from compare.data import Corpus
from compare.load import Request

RESULTS = 10
RESULT_CHARACTERS = 320
BATCH = 50

Event = dict[str, Any]


def events(paragraphs: Path, model: str) -> Iterator[Event]:
    """Numbered from 0, without end. Half ask one of a few popular queries, and half a new one."""
    texts = [text[:RESULT_CHARACTERS] for text in Corpus(paragraphs, 20_000).texts() if text]
    chance = random.Random(1)
    for number in itertools.count():
        topic = int(1000 ** chance.random()) if number % 2 else 1000 + number
        yield {
            "event_id": f"search-{number}",
            "model": model,
            "query": f"{texts[topic % len(texts)][:40]} {topic}",
            "results": [{"rank": rank, "text": text} for rank, text in enumerate(chance.sample(texts, RESULTS), 1)],
        }


def batches(dataset: str, source: Iterable[Event]) -> Iterator[Request]:
    remaining = iter(source)
    while batch := list(itertools.islice(remaining, BATCH)):
        yield Request("POST", f"{dataset}/retrieval-events/batch", {"events": batch})
