"""Trains a sentence-transformers model, and keeps the epoch that validation prefers."""

import copy
import logging
import math
import random
from dataclasses import dataclass
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer, util

from . import FineTuneError
from .folder import publish
from .pairs import Batch, Split, query_key

_log = logging.getLogger("rankloop")

_SCALE = 20  # of cosines, as in sentence-transformers' MultipleNegativesRankingLoss
_WARM_UP = 0.1  # of all steps
_DEPTH = 10
_SEED = 0
_TEXTS_AT_ONCE = 8
_PROGRESS_STEPS = 50

# The names under which a model may keep its prompt for each role.
_QUERY = ("query",)
_PASSAGE = ("document", "passage", "corpus")


@dataclass(frozen=True)
class Recipe:
    base: str
    epochs: int
    batch_size: int
    learning_rate: float


def fine_tune(train: Split, validation: Split, recipe: Recipe, folder: Path) -> bool:
    """Writes the best epoch's model to a new folder. If none beats the base, it writes nothing and is false."""
    torch.manual_seed(_SEED)
    model = SentenceTransformer(recipe.base)
    if model[0].auto_model.config.model_type != "bert":
        raise FineTuneError("the server loads only BERT models from a folder, and --base is not one")
    passages = {**train.passages, **validation.passages}
    best_score, best_weights = _ndcg(model, validation, passages), None
    _log.info("Before training: validation nDCG@10 %.4f", best_score)

    steps = recipe.epochs * math.ceil(len(train.trainable) / recipe.batch_size)
    warm_up = math.ceil(steps * _WARM_UP)
    optimizer = torch.optim.AdamW(model.parameters(), lr=recipe.learning_rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, (steps - step) / (steps - warm_up + 1))
    )
    chance = random.Random(_SEED)
    for epoch in range(1, recipe.epochs + 1):
        model.train()
        for batch in train.batches(recipe.batch_size, chance):
            _loss(model, batch).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            if schedule.last_epoch % _PROGRESS_STEPS == 0:
                _log.info("Step %d of %d", schedule.last_epoch, steps)
        score = _ndcg(model, validation, passages)
        _log.info("Epoch %d of %d: validation nDCG@10 %.4f", epoch, recipe.epochs, score)
        if score > best_score:
            best_score, best_weights = score, copy.deepcopy(model.state_dict())
    if best_weights is None:
        return False
    model.load_state_dict(best_weights)
    with publish(folder) as draft:
        model.save(str(draft), create_model_card=False)
    return True


def _loss(model: SentenceTransformer, batch: Batch) -> torch.Tensor:
    """The library's in-batch ranking loss, but that a query's other positives are left out of its softmax."""
    queries = _embed(model, batch.queries, _prompt(model, _QUERY))
    passages = _embed(model, batch.passages, _prompt(model, _PASSAGE))
    scores = _SCALE * util.cos_sim(queries, passages)
    hidden = torch.zeros_like(scores, dtype=torch.bool)
    for row, columns in enumerate(batch.hidden):
        hidden[row, columns] = True
    targets = torch.tensor(batch.targets, device=scores.device)
    return torch.nn.functional.cross_entropy(scores.masked_fill(hidden, -math.inf), targets)


def _prompt(model: SentenceTransformer, names: tuple[str, ...]) -> str:
    """The prefix that the server will put before such a text."""
    return next(filter(None, map(model.prompts.get, (*names, model.default_prompt_name))), "")


def _embed(model: SentenceTransformer, texts: list[str], prompt: str) -> torch.Tensor:
    """Runs texts of like length together, since padding costs as much as words."""
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    vectors = []
    for start in range(0, len(order), _TEXTS_AT_ONCE):
        features = model.preprocess([texts[index] for index in order[start : start + _TEXTS_AT_ONCE]], prompt=prompt)
        vectors.append(model(util.batch_to_device(features, model.device))["sentence_embedding"])
    return torch.cat(vectors)[torch.tensor(order).argsort()]


def _ndcg(model: SentenceTransformer, validation: Split, passages: dict[str, str]) -> float:
    """Mean nDCG@10 of the validation queries, searching these passages by vector alone."""
    queries = {query_key(pair.anchor): pair.anchor for pair in validation.pairs}
    keys = list(passages)

    def encode(texts: dict[str, str], prompt: str) -> torch.Tensor:
        return model.encode(list(texts.values()), prompt=prompt, convert_to_tensor=True, show_progress_bar=False)

    rankings = util.semantic_search(
        encode(queries, _prompt(model, _QUERY)),
        encode(passages, _prompt(model, _PASSAGE)),
        top_k=_DEPTH,
    )
    gains = [1 / math.log2(rank + 2) for rank in range(_DEPTH)]
    total = 0.0
    for query, hits in zip(queries, rankings, strict=True):
        positives = validation.positives[query]
        found = sum(gain for gain, hit in zip(gains, hits, strict=False) if keys[hit["corpus_id"]] in positives)
        total += found / sum(gains[: len(positives)])
    return total / len(queries)
