"""Postgres alone, storing the same events with nothing checked."""

import re
import subprocess

import orjson

from compare import product
from compare.events import Event
from compare.peers.postgres import PROGRAMS

SCHEMA = """
CREATE TABLE pgbench_events (id bigserial PRIMARY KEY, event text NOT NULL);
CREATE TABLE pgbench_counter AS SELECT 0::bigint AS events"""

# One statement, so that the counter's lock is held for no round trip.
COUNTED = "WITH stored AS ({insert}) UPDATE pgbench_counter SET events = events + 1"


def rows_a_second(url: str, events: list[Event], counted: bool, clients: int, seconds: int = 5) -> float:
    """Inserts the events as one transaction, again and again."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as link, product.scratch() as folder:
        settings = link.execute("SELECT current_setting('synchronous_commit'), current_setting('fsync')").fetchone()
        if settings != ("on", "on"):
            raise RuntimeError("commits are not synchronous")
        link.execute(SCHEMA)
        insert = "INSERT INTO pgbench_events (event) VALUES " + ", ".join(f"(:event{i})" for i in range(len(events)))
        (folder / "script").write_text(COUNTED.format(insert=insert) if counted else insert)
        command = [
            str(PROGRAMS / "pgbench"),
            *(
                "--no-vacuum",
                "--protocol=prepared",
                f"--client={clients}",
                f"--time={seconds}",
                f"--file={folder / 'script'}",
            ),
            *(f"--define=event{i}={orjson.dumps(event).decode()}" for i, event in enumerate(events)),
            url,
        ]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        link.execute("DROP TABLE pgbench_events, pgbench_counter")
        link.execute("CHECKPOINT")  # or whatever is timed next would pay for these writes
    return float(re.findall(r"tps = ([\d.]+)", output)[0]) * len(events)
