"""A model folder appears whole or not at all."""

import tempfile
import unittest
from pathlib import Path

from rankloop.finetune import FineTuneError
from rankloop.finetune.folder import prepare, publish


class FolderTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.models = Path(scratch.name)
        self.folder = self.models / "tuned-1"

    def test_it_is_hidden_until_whole(self) -> None:
        with publish(self.folder) as draft:
            (draft / "weights").touch(0o600)
            (draft / "config").touch()
            self.assertEqual([path.name[0] for path in self.models.iterdir()], ["."])
        self.assertEqual(list(self.models.iterdir()), [self.folder])
        self.assertEqual((self.folder / "weights").stat().st_mode, (self.folder / "config").stat().st_mode)

    def test_a_failure_leaves_nothing(self) -> None:
        with self.assertRaises(KeyboardInterrupt), publish(self.folder) as draft:
            (draft / "weights").touch()
            raise KeyboardInterrupt
        self.assertEqual(list(self.models.iterdir()), [])

    def test_a_used_or_unusable_name_is_refused(self) -> None:
        self.folder.mkdir()
        for name in ("tuned-1", ".tuned", "tuned 2"):
            with self.subTest(name), self.assertRaises(FineTuneError):
                prepare(self.models / name)
