"""Makes a model folder appear whole, since a running server may load it at any moment."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import FineTuneError

_SLUG = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")


def prepare(folder: Path) -> None:
    """Refuses, before any training, a folder that could not be written or could not name a model."""
    if not _SLUG.fullmatch(folder.name):
        raise FineTuneError("the folder's name becomes a model's: use lower-case letters, digits, '.', '_' and '-'")
    if folder.exists():
        raise FineTuneError(f"{folder} exists, and a revision may be using it: choose a new name, or add --no-train")
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(folder.parent, os.W_OK):
        raise FineTuneError(f"{folder.parent} is not writable")


@contextmanager
def publish(folder: Path) -> Iterator[Path]:
    """Gives a draft to fill, which becomes the folder if nothing is raised."""
    # The server takes no name that begins with a dot for a backend.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        yield draft
        # safetensors writes for the owner alone, and the server may run as another user.
        file_mode = draft.stat().st_mode & 0o666
        for path in [*draft.rglob("*"), draft]:
            if path.is_file():
                path.chmod(file_mode)
            _sync(path)
        draft.rename(folder)
    _sync(folder.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
