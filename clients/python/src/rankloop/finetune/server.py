"""The fine-tune's dealings with the server: pairs out; an evaluation, a revision and the switch in."""

import json
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from .._client import Client, Collection, Dataset
from .._error import APIError
from . import FineTuneError
from .pairs import Pair, Split

_log = logging.getLogger("rankloop")

_POLL_SECONDS = 1


def connect() -> Client:
    """Takes the variables that the `rankloop` program takes, and like it falls back on the local server."""
    url, key = os.environ.get("RANKLOOP_URL"), os.environ.get("RANKLOOP_API_KEY")
    if url and key:
        return Client(url, key)
    if url:  # the local key goes to no other server
        raise FineTuneError("RANKLOOP_URL needs RANKLOOP_API_KEY beside it")
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    path = Path(os.environ.get("RANKLOOP_DATA") or home / "rankloop/data", "credentials.json")
    if not path.exists():
        raise FineTuneError(f"there is no {path}: set RANKLOOP_DATA, or RANKLOOP_URL and RANKLOOP_API_KEY")
    credentials = json.loads(path.read_bytes())
    return Client(credentials["url"], key or credentials["api_key"])


def _datasets(client: Client) -> Iterator[tuple[int, Dataset]]:
    for project in client.request("GET", "/api/v1/projects")["data"]:
        owner, slug = project["owner_slug"], project["slug"]
        for dataset in client.request("GET", f"/api/v1/projects/{owner}/{slug}/datasets")["data"]:
            yield dataset["id"], client.dataset(owner, slug, dataset["id"])


def find_dataset(client: Client, wanted: int | None) -> tuple[int, Dataset]:
    """The dataset with that id, or else the account's only one."""
    datasets = dict(_datasets(client))
    if wanted is None and len(datasets) == 1:
        return datasets.popitem()
    if wanted is None or wanted not in datasets:
        raise FineTuneError(f"choose a dataset with --dataset; this key's account has {sorted(datasets)}")
    return wanted, datasets[wanted]


def fetch(dataset: Dataset, split: Literal["train", "validation"]) -> Split:
    """The test split is never fetched, so that the server can judge the model on it."""
    with dataset.client.stream("GET", f"{dataset.path}/examples/export?format=jsonl&split={split}") as response:
        # Unlike reading by lines, this raises if the reply is cut short.
        rows = map(json.loads, response.read().splitlines())
    return Split(Pair(row["anchor"], row["positive"], row.get("negative")) for row in rows)


class Target:
    """A collection, and a backend that may become a revision of its model."""

    def __init__(self, collection: Collection, backend: str) -> None:
        self._client, self._path, self._backend = collection.client, collection.path, backend
        state = self._client.request("GET", self._path)
        workspace = self._client.request("GET", "/api/v1/account")["workspace"]
        self._model = state["model"]["slug"]
        self._models = f"/api/v1/projects/{workspace}/{state['project']}/models"

    def _host(self) -> dict[str, Any]:
        """Makes the backend a hosted model of its own name, unless an earlier run has.

        A revision of the collection's model would serve new collections and the embeddings route at once, unproven.
        """
        for model in self._client.request("GET", self._models)["data"]:
            if model["slug"] == model.get("backend") == self._backend:
                return dict(model)
        try:
            return dict(self._client.request("POST", self._models, {"slug": self._backend, "backend": self._backend}))
        except APIError as error:
            if not error.fields:
                raise
            advice = "put the folder in the RANKLOOP_MODELS_DIR of every server, and run this again with --no-train"
            raise FineTuneError(f"{error}: {advice}") from error

    def evaluate(self, dataset_id: int) -> str:
        """Has the server compare the backend with the active set-up on the test split, and gives the verdict."""
        model, path = self._host(), f"{self._path}/evaluations"
        request = {"datasetId": dataset_id, "model": model["slug"], "modelRevision": model["revision"]}
        job = self._client.request("POST", path, request)
        _log.info("Evaluating: GET %s/%s", path, job["id"])
        job = self._wait(f"{path}/{job['id']}")
        if job["status"] == "failed":
            raise FineTuneError(f"the evaluation failed: {job['error']['message']}")
        figures = (job["baseline"], job["candidate"], *job["interval"], job["explanation"])
        _log.info("Test nDCG@10: %.4f now, %.4f fine-tuned; difference %+.4f to %+.4f. %s", *figures)
        return str(job["verdict"])

    def switch(self) -> None:
        """Adds the revision, and returns once searches use it."""
        added = self._client.request("POST", f"{self._models}/{self._model}/revisions", {"backend": self._backend})
        revision = added["revision"]
        self._client.request("PATCH", self._path, {"model": self._model, "modelRevision": revision})
        state = self._wait(self._path)
        if state["model"] != {"slug": self._model, "revision": revision}:
            reason = state["change"]["retrievalIndex"]["errorClass"] if state["change"] else "a later change won"
            raise FineTuneError(f"the collection did not switch: {reason}")
        _log.info("Searches now use revision %d of the model %s.", revision, self._model)

    def _wait(self, path: str) -> Any:
        while (job := self._client.request("GET", path))["status"] not in ("completed", "failed"):
            time.sleep(_POLL_SECONDS)
        return job
