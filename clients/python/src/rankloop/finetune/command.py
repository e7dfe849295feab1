"""The `rankloop-finetune` command."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path

from .._client import Dataset
from .._error import APIError
from . import FineTuneError, folder, server

_log = logging.getLogger("rankloop")

_NOT_PROVEN = 3

_HELP = """\
It trains on the dataset's train split, keeps the epoch that does best on its
validation split, and leaves the test split for the server to judge by. It finds
a local server by RANKLOOP_DATA, or any by RANKLOOP_URL and RANKLOOP_API_KEY.

Exit status: 0 done, 1 failed, 2 bad usage, 3 no gain was shown.

examples:
  rankloop-finetune "$RANKLOOP_MODELS_DIR/support-1"
  rankloop-finetune "$RANKLOOP_MODELS_DIR/support-2" --collection docs --switch
"""


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="rankloop-finetune",
        description="Fine-tune an embedder on a dataset's Training pairs.",
        epilog=_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("folder", type=Path, help="the model folder to make; in the server's RANKLOOP_MODELS_DIR it is a backend")
    add("--dataset", type=int, default=os.environ.get("RANKLOOP_DATASET"), metavar="ID", help="default: the only one")
    add("--base", default="sentence-transformers/all-MiniLM-L6-v2", help="a hub name or a folder (%(default)s)")
    add("--epochs", type=int, default=3, help="default: %(default)s")
    add("--batch-size", type=int, default=32, help="pairs in a step (%(default)s)")
    add("--learning-rate", type=float, default=2e-5, help="default: %(default)s")
    add("--collection", metavar="ID", help="then evaluate it against this collection's active set-up")
    add("--switch", action="store_true", help="then, if it is 'improved', add it as a revision and switch")
    add("--no-train", action="store_true", help="take the folder as an earlier run left it")
    options = parser.parse_args(arguments)
    if not (options.epochs > 0 and options.batch_size > 0 and options.learning_rate > 0):
        parser.error("--epochs, --batch-size and --learning-rate must be above 0")
    if (options.switch or options.no_train) and not options.collection:
        parser.error("--switch and --no-train need --collection")
    return options


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    _log.addHandler(logging.StreamHandler(sys.stdout))
    _log.setLevel(logging.INFO)
    _log.propagate = False
    try:
        return 0 if _run(options) else _NOT_PROVEN
    except (FineTuneError, APIError, OSError, HTTPException, ValueError) as error:
        print(f"rankloop-finetune: {error}", file=sys.stderr)
        return 1


def _run(options: argparse.Namespace) -> bool:
    client = server.connect()
    dataset_id, dataset = server.find_dataset(client, options.dataset)
    # A mistyped collection should not be found out after the training.
    target = server.Target(client.collection(options.collection), options.folder.name) if options.collection else None
    if not options.no_train and not _train(dataset, options):
        _log.info("No epoch beat the base model on validation, so nothing was written.")
        return False
    if target is None:
        _log.info("Next, with that folder in the server's RANKLOOP_MODELS_DIR, evaluate it and switch:")
        _log.info("  rankloop-finetune %s --dataset %d --no-train --collection ID --switch", options.folder, dataset_id)
        return True
    improved = target.evaluate(dataset_id) == "improved"
    if improved and options.switch:
        target.switch()
    elif improved:
        _log.info("To switch, run this again with --no-train --switch.")
    else:
        _log.info("The gain is not proven, so the collection stays as it is.")
    return improved


def _train(dataset: Dataset, options: argparse.Namespace) -> bool:
    folder.prepare(options.folder)
    train, validation = server.fetch(dataset, "train"), server.fetch(dataset, "validation")
    _log.info("Pairs: %d to train on, %d to validate by.", len(train.trainable), len(validation.pairs))
    if not (train.trainable and validation.pairs):
        raise FineTuneError("both splits need pairs: review more searches first")
    try:
        from .training import Recipe, fine_tune
    except ModuleNotFoundError as error:
        raise FineTuneError(f"{error}: install this package with its [finetune] extra") from error
    recipe = Recipe(options.base, options.epochs, options.batch_size, options.learning_rate)
    written = fine_tune(train, validation, recipe, options.folder)
    if written:
        _log.info("Wrote %s", options.folder)
    return written
