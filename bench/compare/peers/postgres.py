"""Postgres full-text search with pgvector, fused in one statement as pgvector's hybrid example does."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compare import cache, processes
from compare.peers.models import Vectors
from compare.peers.stack import DEPTH, FUSION_K, Stack

PROGRAMS = cache.FOLDER / "postgres" / "bin"
SETTINGS = (
    "listen_addresses= unix_socket_directories=. shared_buffers=1GB maintenance_work_mem=1GB max_wal_size=4GB jit=off"
)

NEAREST = f"SELECT id FROM passages ORDER BY embedding <#> %(vector)b LIMIT {DEPTH}"
HYBRID = f"""
WITH dense AS (SELECT id, row_number() OVER () AS rank FROM ({NEAREST}) AS nearest),
lexical AS (
    SELECT id, row_number() OVER (ORDER BY ts_rank_cd(words, query) DESC) AS rank
    FROM passages, plainto_tsquery('english', %(query)s) AS query WHERE words @@ query ORDER BY rank LIMIT {DEPTH}
), fused AS (
    SELECT id, sum(1.0::float8 / ({FUSION_K} + rank)) AS score
    FROM (TABLE dense UNION ALL TABLE lexical) AS ranks GROUP BY id ORDER BY score DESC, id LIMIT %(limit)s
)
SELECT id, (SELECT text FROM passages WHERE passages.id = fused.id) FROM fused ORDER BY score DESC, id"""


class Postgres(Stack):
    label = "Postgres full-text + pgvector"
    libraries = ("pgvector.psycopg",)

    @property
    def cluster(self) -> Path:
        return self.folder / "cluster"

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root

        def control(*arguments: str) -> None:
            command = [str(PROGRAMS / "pg_ctl"), "--silent", "--pgdata", str(self.cluster), *arguments]
            subprocess.run(command, check=True, user=user, cwd="/")

        if not self.cluster.exists():
            self.cluster.mkdir(0o700)
            if user:
                shutil.chown(self.cluster, user)
            control("init", "--options", "--username=postgres --auth=trust --encoding=UTF8 --locale=C.UTF-8")
        control("start", "--log", str(self.cluster / "log"), "--options", " ".join(f"-c {s}" for s in SETTINGS.split()))
        try:
            yield
        finally:
            control("stop")

    def open(self) -> None:
        import psycopg
        from pgvector.psycopg import register_vector

        self.link = psycopg.connect(host=str(self.cluster), user="postgres", autocommit=True, prepare_threshold=0)
        self.link.execute("CREATE EXTENSION IF NOT EXISTS vector")
        register_vector(self.link)

    def build(self, texts: list[str], vectors: Vectors) -> None:
        from pgvector import HalfVector

        self.open()
        self.link.execute(f"""CREATE TABLE passages (id int PRIMARY KEY, text text,
            embedding halfvec({vectors.shape[1]}),
            words tsvector GENERATED ALWAYS AS (to_tsvector('english', text)) STORED)""")
        with self.link.cursor().copy("COPY passages (id, text, embedding) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int4", "text", "halfvec"])
            for row, text in enumerate(texts):
                copy.write_row((row, text, HalfVector(vectors[row])))
        self.link.execute("CREATE INDEX ON passages USING gin (words)")
        self.link.execute("CREATE INDEX ON passages USING hnsw (embedding halfvec_ip_ops)")
        self.link.execute("VACUUM ANALYZE passages")

    def set_effort(self, effort: int) -> None:
        self.link.execute(f"SET hnsw.ef_search = {effort}")

    def ask(self, statement: str, vector: Vectors, **parameters: Any) -> list[Any]:
        from pgvector import HalfVector

        return self.link.execute(statement, {"vector": HalfVector(vector), **parameters}).fetchall()

    def nearest(self, vector: Vectors) -> list[int]:
        return [row for (row,) in self.ask(NEAREST, vector)]

    def search(self, query: str, vector: Vectors, limit: int) -> list[tuple[int, str]]:
        return self.ask(HYBRID, vector, query=query, limit=limit)

    def megabytes(self) -> float:
        return super().megabytes() + processes.megabytes(self.link.info.backend_pid)
