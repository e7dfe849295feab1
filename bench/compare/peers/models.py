"""Rankloop's two default models, as each peer library runs them. Libraries load late: they weigh on peak memory."""

import functools
import platform
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from compare import cache, processes

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DIMENSIONS = 384
INT8_FILE = "onnx/model_int8.onnx"

Vectors: TypeAlias = NDArray[np.float32]


class Runtime(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors: ...

    def score(self, query: str, passages: Sequence[str]) -> Sequence[float]: ...


class PyTorch:
    """sentence-transformers with nothing set."""

    batch = 32

    def load(self, kind: Any, name: str, folder: str) -> Any:
        return kind(name, device="cpu")

    @functools.cached_property
    def embedder(self) -> Any:
        from sentence_transformers import SentenceTransformer

        return self.load(SentenceTransformer, EMBEDDER, "embedder")

    @functools.cached_property
    def reranker(self) -> Any:
        from sentence_transformers import CrossEncoder

        return self.load(CrossEncoder, RERANKER, "reranker")

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.asarray(self.embedder.encode(texts, batch_size=self.batch))

    def score(self, query: str, passages: Sequence[str]) -> Sequence[float]:
        return list(self.reranker.predict([(query, passage) for passage in passages], batch_size=self.batch))


class OnnxInt8(PyTorch):
    """sentence-transformers on its own int8 export. Pairs go one at a time, which spares the padding."""

    batch = 1

    def load(self, kind: Any, name: str, folder: str) -> Any:
        from onnxruntime import SessionOptions

        options = SessionOptions()
        options.intra_op_num_threads = processes.threads()
        settings = {"file_name": INT8_FILE, "provider": "CPUExecutionProvider", "session_options": options}
        return kind(str(exported() / folder), backend="onnx", model_kwargs=settings)


class FastEmbed:
    """FastEmbed on that same export, as custom models: its own files for these two are fp32, and slower."""

    @functools.cached_property
    def embedder(self) -> Any:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import PoolingType

        return self.load(
            TextEmbedding, EMBEDDER, "embedder", pooling=PoolingType.MEAN, normalization=True, dim=DIMENSIONS
        )

    @functools.cached_property
    def reranker(self) -> Any:
        from fastembed.rerank.cross_encoder import TextCrossEncoder

        return self.load(TextCrossEncoder, RERANKER, "reranker")

    def load(self, kind: Any, name: str, folder: str, **description: Any) -> Any:
        from fastembed.common.model_description import ModelSource

        kind.add_custom_model(f"int8/{folder}", sources=ModelSource(hf=name), model_file=INT8_FILE, **description)
        return kind(f"int8/{folder}", specific_model_path=str(exported() / folder), threads=processes.threads())

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array(list(self.embedder.embed(texts, batch_size=1)), np.float32)

    def score(self, query: str, passages: Sequence[str]) -> Sequence[float]:
        return list(self.reranker.rerank(query, passages, batch_size=1))


@functools.cache
def fastembed() -> Runtime:
    """One a process, since a custom model registers only once."""
    return FastEmbed()


PYTORCH, ONNX_INT8, FASTEMBED = "PyTorch default", "sentence-transformers ONNX int8", "FastEmbed int8"
RUNTIMES: dict[str, Callable[[], Runtime]] = {PYTORCH: PyTorch, ONNX_INT8: OnnxInt8, FASTEMBED: fastembed}


def exported() -> Path:
    return cache.kept("models", _export)


def _export(folder: Path) -> None:
    """Exports as sentence-transformers' guide to efficiency says: dynamic int8 for this CPU."""
    import sentence_transformers as st

    for kind, name, part in (st.SentenceTransformer, EMBEDDER, "embedder"), (st.CrossEncoder, RERANKER, "reranker"):
        path = str(folder / part)
        model = kind(name, backend="onnx", model_kwargs={"export": True})
        model.tokenizer.init_kwargs.pop(
            "max_length", None
        )  # FastEmbed would cut texts there, at half the model's length
        model.save_pretrained(path)
        st.export_dynamic_quantized_onnx_model(model, _instructions(), path, file_suffix="int8")


def _instructions() -> Any:
    if platform.machine() == "aarch64":
        return "arm64"
    flags = Path("/proc/cpuinfo").read_text()
    return next((name for name in ("avx512_vnni", "avx512") if name in flags), "avx2")
