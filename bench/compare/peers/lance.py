"""LanceDB's own hybrid search."""

import os
from typing import Any

from compare.peers.models import Vectors
from compare.peers.stack import FUSION_K, Stack

os.environ["LANCEDB_LOG"] = "error"  # or it warns on every hybrid search that selects columns


class Lance(Stack):
    label = "LanceDB hybrid"
    libraries = ("lancedb",)

    def build(self, texts: list[str], vectors: Vectors) -> None:
        import lancedb
        import pyarrow as pa
        from lancedb.index import FTS, HnswSq

        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        rows = pa.table({"row": range(len(texts)), "text": texts, "vector": column})
        table = lancedb.connect(self.folder).create_table("passages", rows)
        table.create_index("text", config=FTS(with_position=False, stem=True, remove_stop_words=True))
        # The index that LanceDB's guide names for the best trade of recall and latency.
        table.create_index("vector", config=HnswSq(distance_type="dot", num_partitions=1))

    def open(self) -> None:
        import lancedb
        from lancedb.rerankers import RRFReranker

        self.table = lancedb.connect(self.folder).open_table("passages")
        self.fusion = RRFReranker(FUSION_K)
        for index in self.table.list_indices():
            self.table.prewarm_index(index.name)

    def tuned(self, query: Any) -> Any:
        # Refining undoes the index's quantisation, without which its recall can stop short of the goal.
        return query.distance_type("dot").ef(self.effort).refine_factor(2)

    def nearest(self, vector: Vectors) -> list[int]:
        found = self.tuned(self.table.search(vector)).select(["row", "_distance"]).limit(10).to_arrow()
        return list(found["row"].to_pylist())

    def search(self, query: str, vector: Vectors, limit: int) -> list[tuple[int, str]]:
        hybrid = (
            self.table.search(query_type="hybrid").vector(vector).text(query.replace('"', " "))
        )  # quotes ask for a phrase
        found = self.tuned(hybrid).rerank(self.fusion).select(["row", "text"]).limit(limit).to_arrow()
        return list(zip(found["row"].to_pylist(), found["text"].to_pylist(), strict=True))
