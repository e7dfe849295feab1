"""Plays the commands of clients/conformance on the Python client: a line of JSON in, a line out."""

import dataclasses
import io
import json
import math
import multiprocessing
import sys
from datetime import datetime
from typing import Any

from rankloop import APIError, Client, Event, Reporter


class Driver:
    def connect(self, url: str, api_key: str, owner: str, project: str, dataset_id: int) -> None:
        self.client = Client(url, api_key)
        self.dataset = self.client.dataset(owner, project, dataset_id)

    def open(self, interval_ms: int, **options: Any) -> None:
        self.reporter = Reporter(self.dataset, interval=interval_ms / 1000, **options)

    def report(self, event: Any, spoil: str = "") -> bool:
        results = event["results"]
        match spoil:
            case "text":
                results[0]["text"] = "cut \ud83d"
            case "score":
                results[0]["metadata"] = {"score": math.nan}
            case "cycle":
                event["metadata"] = {"event": event}
            case "nothing":
                event = None
        queued = self.reporter.report(event)
        for result in results:  # the reporter must hold a copy
            if isinstance(result, dict):
                result.clear()
        return queued

    def report_in_child(self, event: Event) -> object:
        forking = multiprocessing.get_context("fork")
        answers = forking.SimpleQueue()

        def report() -> None:
            self.reporter.report(event)
            answers.put(self.close(60_000))

        child = forking.Process(target=report)
        child.start()
        child.join()
        return None if answers.empty() else answers.get()

    def stats(self) -> object:
        return dataclasses.asdict(self.reporter.stats())

    def close(self, timeout_ms: int) -> object:
        return dataclasses.asdict(self.reporter.close(timeout_ms / 1000))

    def report_now(self, event: Event) -> object:
        return self.dataset.report([event])

    def events(self, **filters: Any) -> object:
        for name in filters.keys() & {"received_after", "received_before"}:
            filters[name] = datetime.fromisoformat(filters[name])
        return list(self.dataset.events(**filters))

    def event(self, id: str) -> object:
        return self.dataset.event(id)

    def promote(self, id: str, **review: Any) -> object:
        return self.dataset.promote(id, **review)

    def skip(self, id: str, expected_revision: int) -> object:
        return self.dataset.skip(id, expected_revision=expected_revision)

    def unskip(self, id: str, expected_revision: int) -> object:
        return self.dataset.unskip(id, expected_revision=expected_revision)

    def search(self, **request: Any) -> object:
        report, one_per_document = request.pop("report", {}), request.pop("onePerDocument", None)
        return self.client.collection("docs").search(
            **request,
            one_per_document=one_per_document,
            report_to=report.get("datasetId"),
            event_id=report.get("eventId"),
        )

    def request(self, method: str, path: str, body: object = None) -> object:
        return self.client.request(method, path, body)

    def stream(self, method: str, path: str, content_type: str, text: str) -> object:
        with self.client.stream(method, path, io.BytesIO(text.encode()), content_type) as response:
            return response.read().decode()


def main() -> None:
    driver = Driver()
    for line in sys.stdin.buffer:
        command = json.loads(line)
        try:
            answer = getattr(driver, command.pop("do"))(**command)
        except APIError as error:
            answer = {"error": {name: getattr(error, name) for name in ("status", "code", "indexes", "retry_after")}}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
