"""Reads collections, makes queries, and scores rankings."""

import gzip
import hashlib
import itertools
import json
import math
import random
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypedDict


class Document(TypedDict):
    id: str
    title: str
    text: str


class Query(NamedTuple):
    text: str
    grades: dict[str, int]


@dataclass(frozen=True)
class Corpus:
    """The first `size` documents of a JSON Lines file. It is cheap to send to another process."""

    path: Path
    size: int | None = None

    def documents(self) -> list[Document]:
        return [
            Document(id=d["_id"], title=d.get("title", ""), text=d["text"])
            for d in itertools.islice(read_lines(self.path), self.size)
        ]

    def texts(self) -> list[str]:
        return [f"{d['title']}\n{d['text']}".strip() for d in self.documents()]

    def key(self) -> str:
        return f"{hashlib.sha256(self.path.read_bytes()).hexdigest()[:8]}-{self.size or 'all'}"


def read_lines(path: Path) -> Iterable[Any]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        yield from map(json.loads, lines)


def beir_corpus(folder: Path) -> Corpus:
    plain = folder / "corpus.jsonl"
    return Corpus(plain if plain.exists() else folder / "corpus.jsonl.gz")


def beir_queries(folder: Path) -> list[Query]:
    """The test queries, in an order that makes any prefix a fair sample."""
    texts = {query["_id"]: query["text"] for query in read_lines(folder / "queries.jsonl")}
    judged: dict[str, Query] = {}
    for line in (folder / "qrels" / "test.tsv").read_text().splitlines()[1:]:
        query, document, grade = line.split("\t")
        if int(grade) > 0:
            judged.setdefault(query, Query(texts[query], {})).grades[document] = int(grade)
    return random.Random(1).sample(list(judged.values()), len(judged))


def known_item_queries(corpus: Corpus, count: int, seed: int = 1) -> list[Query]:
    """Each query is 5 to 12 consecutive words of a document, which is its one right answer."""
    chance, queries = random.Random(seed), []
    for document in chance.choices(corpus.documents(), k=count):
        words, length = document["text"].split(), chance.randint(5, 12)
        start = chance.randint(0, max(0, len(words) - length))
        queries.append(Query(" ".join(words[start : start + length]), {document["id"]: 1}))
    return queries


def warm_ups(queries: Sequence[str]) -> list[str]:
    """Queries like these but none of them, a tenth as many, to run before timing."""
    return [" ".join(reversed(query.split())) for query in queries[: len(queries) // 10 + 1]]


def ndcg(rankings: Sequence[Sequence[str]], queries: Sequence[Query]) -> float:
    def gain(grades: Iterable[int]) -> float:
        return sum(grade / math.log2(rank + 1) for rank, grade in zip(range(1, 11), grades, strict=False))

    return statistics.mean(
        gain(query.grades.get(found, 0) for found in ranking) / gain(sorted(query.grades.values(), reverse=True))
        for ranking, query in zip(rankings, queries, strict=True)
    )


def recall(found: Sequence[Sequence[int]], exact: Sequence[Sequence[int]]) -> float:
    return statistics.mean(len(set(f[:10]) & set(e)) / len(e) for f, e in zip(found, exact, strict=True))
