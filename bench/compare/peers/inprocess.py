"""bm25s and faiss as libraries: no server, no authentication, no network."""

import collections
import json

from compare.peers.models import Vectors
from compare.peers.stack import DEPTH, FUSION_K, Stack


class InProcess(Stack):
    label = "bm25s + faiss HNSW"
    libraries = ("bm25s", "faiss")

    def build(self, texts: list[str], vectors: Vectors) -> None:
        import bm25s
        import faiss
        from Stemmer import Stemmer

        words = bm25s.BM25()
        words.index(bm25s.tokenize(texts, stemmer=Stemmer("english"), show_progress=False), show_progress=False)
        words.save(self.folder / "bm25s", show_progress=False)
        graph = faiss.IndexHNSWFlat(vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
        graph.add(vectors)
        faiss.write_index(graph, str(self.folder / "faiss"))
        (self.folder / "texts.json").write_text(json.dumps(texts))

    def open(self) -> None:
        import bm25s
        import faiss
        import numba
        from Stemmer import Stemmer

        # Both libraries share threads out among queries, so for one query more threads only cost.
        faiss.omp_set_num_threads(1)
        numba.set_num_threads(1)
        self.words = bm25s.BM25.load(self.folder / "bm25s", backend="numba", show_progress=False)
        self.tokenizer = bm25s.tokenization.Tokenizer(stemmer=Stemmer("english"))
        self.tokenizer.stem_to_sid = self.words.vocab_dict
        self.graph = faiss.read_index(str(self.folder / "faiss"))
        self.texts: list[str] = json.loads((self.folder / "texts.json").read_text())

    def nearest(self, vector: Vectors) -> list[int]:
        self.graph.hnsw.efSearch = self.effort
        return [row for row in self.graph.search(vector[None], DEPTH)[1][0].tolist() if row >= 0]

    def matching(self, query: str) -> list[int]:
        # The empty token that would stand for a query with no known word lies past the index, and crashes numba.
        tokens = self.tokenizer.tokenize([query], update_vocab=False, allow_empty=False, show_progress=False)
        if not tokens[0]:
            return []
        rows, scores = self.words.retrieve(tokens, k=DEPTH, show_progress=False)
        return list(rows[scores > 0].tolist())

    def search(self, query: str, vector: Vectors, limit: int) -> list[tuple[int, str]]:
        fused: dict[int, float] = collections.defaultdict(float)
        for ranking in self.matching(query), self.nearest(vector):
            for rank, row in enumerate(ranking, 1):
                fused[row] += 1 / (FUSION_K + rank)
        return [(row, self.texts[row]) for row in sorted(fused, key=fused.__getitem__, reverse=True)[:limit]]
