"""A BERT-family encoder, run by CTranslate2 with 8-bit weights.

CTranslate2 quantises each token by itself, so a text's vector does not depend on its batch.
"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from tokenizers import Tokenizer, Truncation

from classifier.ml.arrays import Array
from classifier.ml.protocol import Progress
from classifier.ml.threads import core_count, in_threads

MOST_TOKENS = 128  # a title and a lead
_MOST_CHARACTERS_PER_TOKEN = 16
_BATCH_TOKENS = 384  # so that a batch stays in the processor's cache


class Encoder:
    """`folder` has Hugging Face's files. They are converted once, into `converted`."""

    def __init__(self, folder: Path, converted: Path) -> None:
        config = _read(folder / "config.json")
        _require_kinds({config["model_type"], config["hidden_act"]}, {"bert", "gelu"})
        self._width, layers = config["hidden_size"], config["num_hidden_layers"]
        longest = min(MOST_TOKENS, config["max_position_embeddings"])
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        if (folder / "modules.json").exists():
            self._by_first_token = _pools_by_first_token(folder)
            sentences = _read(folder / "sentence_bert_config.json")
            longest = min(longest, sentences["max_seq_length"])
            self._lower_case = sentences.get("do_lower_case", False)
        else:
            # A plain BERT's last quarter learnt to fill in blanks, and adds little about a topic.
            self._by_first_token, layers = False, layers - layers // 4
            # bert-base-chinese knows no capitals, though its tokenizer keeps them.
            self._lower_case = tokenizer.compile().token_to_id("A") is None
        tokenizer.padding, tokenizer.truncation = None, Truncation(longest)
        self._tokenizer = tokenizer.compile()
        if not converted.exists():
            _convert(folder, config, layers, converted)
        self._model = ctranslate2.Encoder(
            str(converted), compute_type="int8", inter_threads=core_count(), intra_threads=1
        )

    def encode(self, texts: Sequence[str], progress: Progress | None) -> Array:
        tokens = [self._tokens(text) for text in texts]
        batches = list(_batches([len(text) for text in tokens]))
        vectors = np.empty((len(texts), self._width), np.float32)
        pooled = in_threads(lambda rows: self._pooled([tokens[row] for row in rows]), batches)
        for number, (rows, batch) in enumerate(zip(batches, pooled, strict=True), 1):
            vectors[rows] = batch
            if progress:
                progress(number / len(batches))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _tokens(self, text: str) -> list[int]:
        head = text.strip()[: MOST_TOKENS * _MOST_CHARACTERS_PER_TOKEN]
        head = head.encode(errors="replace").decode()  # a lone surrogate is refused
        return self._tokenizer.encode(head.lower() if self._lower_case else head).ids

    def _pooled(self, tokens: list[list[int]]) -> list[Array]:
        states = np.array(self._model.forward_batch(tokens).last_hidden_state)
        ends = [1 if self._by_first_token else len(text) for text in tokens]
        return [text[:end].mean(0) for text, end in zip(states, ends, strict=True)]


def _batches(lengths: list[int]) -> Iterator[Array]:
    """Rows of like length, so that little is padded."""
    rows = np.argsort(lengths, kind="stable")[::-1]
    while len(rows):
        batch, rows = np.split(rows, [_BATCH_TOKENS // lengths[rows[0]]])
        yield batch


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _require_kinds(kinds: set[str], known: set[str]) -> None:
    if unknown := kinds - known:
        raise ValueError(", ".join(sorted(unknown)))


def _pools_by_first_token(folder: Path) -> bool:
    """Of a sentence-transformers model. If not, it takes the mean of all tokens."""
    modules = {module["type"].rpartition(".")[2] for module in _read(folder / "modules.json")}
    _require_kinds(modules, {"Transformer", "Pooling", "Normalize"})
    pooling = _read(folder / "1_Pooling/config.json")
    if pooling["pooling_mode_cls_token"] == pooling["pooling_mode_mean_tokens"]:
        raise ValueError("1_Pooling")
    return pooling["pooling_mode_cls_token"]


def _convert(folder: Path, config: dict[str, Any], layers: int, target: Path) -> None:
    """CTranslate2's own converter needs PyTorch, only to read the weights that are named here."""
    from ctranslate2 import specs
    from safetensors.numpy import load_file

    weights = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): array
        for name, array in load_file(folder / "model.safetensors").items()
    }

    def joined(*names: str) -> list[Array]:
        """The weight and the bias of these modules, side by side."""
        return [
            np.concatenate([weights[f"{name}.{part}"] for name in names], dtype=np.float32)
            for part in ("weight", "bias")
        ]

    encoder = specs.TransformerEncoderSpec(
        layers,
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    words, places, types = (
        weights[f"embeddings.{name}_embeddings.weight"].astype(np.float32, copy=False)
        for name in ("word", "position", "token_type")
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = words
    encoder.position_encodings.encodings = places + types[0]
    norms, linears = [(encoder.layernorm_embedding, "embeddings")], []
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        norms += [(attention.layer_norm, f"{name}.attention.output")]
        norms += [(layer.ffn.layer_norm, f"{name}.output")]
        heads = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        linears += [(attention.linear[0], heads)]
        linears += [(attention.linear[1], [f"{name}.attention.output.dense"])]
        linears += [(layer.ffn.linear_0, [f"{name}.intermediate.dense"])]
        linears += [(layer.ffn.linear_1, [f"{name}.output.dense"])]
    for norm, name in norms:
        norm.gamma, norm.beta = joined(f"{name}.LayerNorm")
    for linear, names in linears:
        linear.weight, linear.bias = joined(*names)

    model = specs.TransformerEncoderModelSpec(encoder)
    # Tokens arrive as numbers, so their spelling does not matter.
    model.register_vocabulary(list(map(str, range(len(words)))))
    model.config.unk_token, model.config.layer_norm_epsilon = "0", config["layer_norm_eps"]
    model.validate()
    model.optimize("int8")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        (draft := Path(scratch, "model")).mkdir()
        model.save(str(draft))
        try:
            draft.rename(target)
        except OSError:
            if not target.exists():  # if it does, another process was first
                raise
