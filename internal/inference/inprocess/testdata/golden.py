"""Write golden.json: what sentence-transformers makes of some awkward texts.

Run it with sentence-transformers installed: python golden.py
"""

import base64
import json
from pathlib import Path
from typing import Any

from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

# About 200 tokens, so three of them make three equal windows.
PARAGRAPH = (
    "The lighthouse keeper climbs the tower each evening to trim the wick and polish the great lens. "
    "Ships bound for the harbour steer by its beam, which turns once every twelve seconds. "
    "In winter the supply boat comes only when the sea allows, so flour, oil and coal are stored in the cellar. "
    "A log records the wind, the visibility and every vessel that passes the reef. "
    "When fog rolls in, a horn driven by compressed air sounds twice a minute until morning. "
    "The keeper's family grows potatoes behind a stone wall and keeps a few hens. "
    "Once a year an inspector arrives without warning to count the spare parts and test the clockwork. "
    "Electricity reached the island late, and a diesel generator replaced the paraffin burner. "
    "Today the lamp switches itself on at dusk, a solar panel charges its batteries, and the cottage is let to visitors. "
)
TEXTS = [
    "",
    "reset password",
    "How do I pause a training run and resume it from the last checkpoint?",
    "Café crème, naïve façade, Ångström, Straße, İstanbul, ŁÓDŹ",
    "Cafe\u0301 cre\u0300me with a ﬁne ＦＵＬＬ width ½ ㎏",
    "请先重置密码再登录 パスワードをリセット 비밀번호 재설정",
    "Сбросьте ПАРОЛЬ, ΟΔΥΣΣΕΥΣ, إعادة تعيين كلمة المرور, पासवर्ड रीसेट करें, รีเซ็ตรหัสผ่าน",
    "Ship it 🚀🎉 👩‍👩‍👧 ❤️ ok",
    "nul\x00byte bell\x07 zero\u200bwidth soft\u00adhyphen \ufeffbom \ufffd \ue000 tab\tline\r\nfeed\x0bv\x85n\u2028l\u00a0s",
    "ERR_CONN_42 in C++/C# v1.2.3: user@example.com paid $3,499.00 — “really”?! a≠b",
    "x" * 101 + " " + "ab" * 50 + " antidisestablishmentarianism",
    "a literal [SEP] and [CLS] stay text",
    PARAGRAPH,
]
QUERIES = ["how often does the fog horn sound", "comment réinitialiser le mot de passe", "resume training"]
PASSAGES = [
    PARAGRAPH,
    "In thick fog the horn sounds every thirty seconds.",
    "A French horn is a brass instrument.",
    "Pour réinitialiser le mot de passe, ouvrez les réglages du compte.",
    "To resume a paused training run, choose its last checkpoint and press Start 🚀.",
    "Write a one-page resume before the interview.",
]


def pack(vector: Any) -> str:
    """Return a unit vector as little-endian int16, in base64."""
    return base64.b64encode((vector * 32767).round().astype("<i2").tobytes()).decode()


def main() -> None:
    mean = SentenceTransformer(EMBEDDER, device="cpu")
    first = SentenceTransformer(modules=[mean[0], Pooling(384, "cls")], device="cpu")
    reranker = CrossEncoder(RERANKER, device="cpu")

    def ids(text: str) -> str:
        found = mean.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        return " ".join(map(str, found))

    # sentence-transformers reads a literal [SEP] as the control token, so spell it as the same text in lower case.
    def vector(model: SentenceTransformer, text: str, prompt: str = "") -> str:
        plain = text.replace("[SEP]", "[sep]").replace("[CLS]", "[cls]")
        return pack(model.encode(plain, prompt=prompt, normalize_embeddings=True))

    golden = {
        "texts": [{"text": text, "ids": ids(text), "vector": vector(mean, text)} for text in TEXTS],
        "paragraph": PARAGRAPH,
        "cls": {
            "text": TEXTS[2],
            "query": vector(first, TEXTS[2], "query: "),
            "document": vector(first, TEXTS[2], "passage: "),
        },
        "passages": PASSAGES,
        "queries": [
            {"text": query, "scores": [round(float(reranker.predict((query, p))), 3) for p in PASSAGES]}
            for query in QUERIES
        ],
    }
    Path(__file__).with_name("golden.json").write_text(json.dumps(golden, indent=1) + "\n")


if __name__ == "__main__":
    main()
