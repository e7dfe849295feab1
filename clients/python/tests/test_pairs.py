"""The rules on negatives and batch partners, on seeded random splits."""

import random
import unittest
from collections import Counter

from rankloop.finetune.pairs import Batch, Pair, Split


def plain(text: str) -> str:
    """Undoes `respell`."""
    return text.lower().replace(" ", "").replace("\n", "")


def respell(text: str, chance: random.Random) -> str:
    return text.replace(" ", chance.choice([" ", "  ", "\n"]))


def random_pairs(chance: random.Random) -> list[Pair]:
    """Few queries and passages, so that most of them meet again."""
    queries, passages = chance.randint(1, 5), chance.randint(1, 8)

    def passage() -> str:
        return respell(f"passage {chance.randrange(passages)}", chance)

    def query() -> str:
        return respell(f"{chance.choice(['query', 'QUERY'])} {chance.randrange(queries)}", chance)

    return [
        Pair(query(), passage(), passage() if chance.random() < 0.3 else None) for _ in range(chance.randint(1, 20))
    ]


def negatives(batch: Batch, row: int) -> set[str]:
    left_out = {batch.targets[row], *batch.hidden[row]}
    return {plain(text) for column, text in enumerate(batch.passages) if column not in left_out}


class BatchTest(unittest.TestCase):
    def test_random_splits(self) -> None:
        for seed in range(1000):
            with self.subTest(seed=seed):
                chance = random.Random(seed)
                pairs = random_pairs(chance)
                self.check_epoch(pairs, list(Split(pairs).batches(chance.randint(1, 8), chance)))

    def check_epoch(self, pairs: list[Pair], batches: list[Batch]) -> None:
        everything = {plain(text) for pair in pairs for text in (pair.positive, pair.negative) if text}
        safe = {plain(pair.anchor): set(everything) for pair in pairs}
        for pair in pairs:
            safe[plain(pair.anchor)].discard(plain(pair.positive))
        trained: Counter[tuple[str, str]] = Counter()
        opposed = set()
        for batch in batches:
            self.assertEqual(len(set(map(plain, batch.passages))), len(batch.passages), "a passage is there twice")
            for row, query in enumerate(map(plain, batch.queries)):
                positive = plain(batch.passages[batch.targets[row]])
                self.assertNotIn(batch.targets[row], batch.hidden[row])
                self.assertTrue(negatives(batch, row), "a pair has no partner")
                self.assertEqual(negatives(batch, row), safe[query] & set(map(plain, batch.passages)))
                trained[query, positive] += 1
                opposed |= {(query, positive, negative) for negative in negatives(batch, row)}
        rows = [(plain(pair.anchor), plain(pair.positive), plain(pair.negative or "")) for pair in pairs]
        self.assertEqual(trained, Counter((query, positive) for query, positive, _ in rows if safe[query]))
        self.assertLessEqual({row for row in rows if row[2] in safe[row[0]]}, opposed, "a chosen negative went unused")

    def test_pairs_with_partners_train_as_they_are(self) -> None:
        split = Split(Pair(f"query {i}", f"passage {i}") for i in range(6))
        self.assertEqual([len(batch.passages) for batch in split.batches(2, random.Random(0))], [2, 2, 2])

    def test_a_lone_pair_borrows_only_without_a_negative(self) -> None:
        split = Split([Pair("a", "first"), Pair("a", "second"), Pair("b", "third", "first")])
        for seed in range(20):
            batches = sorted(batch.passages for batch in split.batches(1, random.Random(seed)))
            self.assertEqual(batches, [["first", "third"], ["second", "third"], ["third", "first"]])
