"""A collection of any size whose vectors Rankloop gets from a loopback embeddings server, so that they are known.

The first rows are a corpus's paragraphs with their real vectors. Each later row joins halves of two paragraphs, and
its vector is their normalised sum. A row's text starts with its number; any other text, such as a query, is embedded
by the real model.
"""

import contextlib
import re
import threading
from collections.abc import Iterator
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from compare import data, load, product, vectors
from compare.api import Collection
from compare.data import Corpus, Document, Query
from compare.peers import models
from compare.peers.models import Vectors
from compare.product import Installation

MARK = re.compile(r"\browno(\d+)\b")
ONE_REGION_CHARACTERS = 900


class Served:
    def __init__(self, corpus: Corpus, copies: int) -> None:
        self.corpus, self.real, self.model = corpus, vectors.of(corpus), models.fastembed()
        self.size = copies * len(self.real)

    @cached_property
    def parents(self) -> Any:
        own = np.arange(self.size) % len(self.real)
        other = np.random.default_rng(1).integers(len(self.real), size=self.size)
        other[: len(self.real)] = own[: len(self.real)]
        return np.stack([own, other], axis=1)

    def documents(self) -> Iterator[Document]:
        words = [text[:ONE_REGION_CHARACTERS].split() for text in self.corpus.texts()]
        for row, (own, other) in enumerate(self.parents):
            halves = words[own][: len(words[own]) // 2] + words[other][len(words[other]) // 2 :]
            yield Document(id=str(row), title="", text=f"rowno{row} {' '.join(halves)}")

    def rows(self, numbers: Any) -> Vectors:
        sums = self.real[self.parents[numbers]].sum(axis=-2)
        return np.asarray(sums / np.linalg.norm(sums, axis=-1, keepdims=True))

    def embed(self, text: str) -> Vectors:
        mark = MARK.search(text)
        return self.rows(int(mark[1])) if mark else np.asarray(self.model.embed([text])[0])

    @contextlib.contextmanager
    def endpoint(self) -> Iterator[dict[str, str]]:
        """Runs the server, and yields the settings that point Rankloop at it."""
        embed = self.embed
        embed("loads the model")

        class Embeddings(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

            def do_POST(self) -> None:
                texts = orjson.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
                items = [{"index": index, "embedding": embed(text)} for index, text in enumerate(texts)]
                reply = orjson.dumps({"data": items}, option=orjson.OPT_SERIALIZE_NUMPY)
                self.send_response_only(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

        with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
            threading.Thread(target=server.serve_forever).start()
            try:
                yield {
                    "RANKLOOP_EMBEDDER": f"http://127.0.0.1:{server.server_port}/v1",
                    "RANKLOOP_EMBEDDER_MODEL": models.EMBEDDER,
                    "RANKLOOP_EMBEDDER_WINDOW": "8192",
                }
            finally:
                server.shutdown()

    def prepare(self) -> Path:
        with self.endpoint() as settings:
            return product.compiled(f"served-{self.corpus.key()}-{self.size}", self.documents, settings)

    @contextlib.contextmanager
    def running(self) -> Iterator[Installation]:
        home = self.prepare()
        with self.endpoint() as settings, product.running(home, settings) as rankloop:
            Collection(rankloop.api).refresh()
            yield rankloop

    def recall(self, rankloop: Installation, queries: list[Query]) -> float:
        texts, step = [query.text for query in queries], 50_000
        _, results = load.searches(rankloop.api, texts, sources=["dense"], rerank=False, limit=100)
        # By the source's own ranks, since the final order puts regions that hold a query's identifiers first.
        found = [[int(hit["documentId"]) for hit in hits if hit["ranks"]["dense"] <= 10] for hits in results]
        parts = (self.rows(slice(at, at + step)) for at in range(0, self.size, step))
        return data.recall(found, vectors.exact_ten(self.model.embed(texts), parts))
