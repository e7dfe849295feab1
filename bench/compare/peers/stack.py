"""What the peers have in common."""

import contextlib
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from compare import processes
from compare.peers.models import Vectors

# Candidates from each source, and the constant of reciprocal rank fusion.
DEPTH = 50
FUSION_K = 60


class Stack(ABC):
    """A hybrid index in a folder. Rows are numbered as the texts were given."""

    label: ClassVar[str]
    libraries: ClassVar[tuple[str, ...]]  # loaded before a build is timed
    efforts: ClassVar[tuple[int, ...]] = (DEPTH, 64, 80, 100, 128, 160, 200, 256, 320, 400, 512, 700, 1000)

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.effort = self.efforts[0]

    def serving(self) -> contextlib.AbstractContextManager[None]:
        """Runs the stack's server, if it has one, around all other calls."""
        return contextlib.nullcontext()

    @abstractmethod
    def build(self, texts: list[str], vectors: Vectors) -> None:
        """Makes the texts searchable."""

    @abstractmethod
    def open(self) -> None:
        """Loads what `build` left, in the process that will search."""

    def set_effort(self, effort: int) -> None:
        """Sets HNSW's ef: how many candidates a vector search keeps."""
        self.effort = effort

    @abstractmethod
    def nearest(self, vector: Vectors) -> list[int]:
        """The dense source's own ranking."""

    @abstractmethod
    def search(self, query: str, vector: Vectors, limit: int) -> list[tuple[int, str]]:
        """The fused ranking, as rows with their texts."""

    def megabytes(self) -> float:
        return processes.megabytes(os.getpid())
