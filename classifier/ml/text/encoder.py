"""A BERT sentence encoder in NumPy, which spares the extra the gigabytes of PyTorch."""

import json
import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer, Truncation

from classifier.ml.arrays import Array
from classifier.ml.protocol import Progress

_TOKENS = "embeddings.word_embeddings.weight"
_BATCH = 16  # texts
_MOST_CHARACTERS_PER_TOKEN = 16


class Encoder:
    def __init__(self, folder: Path) -> None:
        config, modules, sentences, pooling = (
            json.loads((folder / f"{name}.json").read_bytes())
            for name in ("config", "modules", "sentence_bert_config", "1_Pooling/config")
        )
        self._by_first_token = pooling["pooling_mode_cls_token"]
        kinds = {config["model_type"], config["hidden_act"]}
        kinds |= {module["type"].rpartition(".")[2] for module in modules}
        if unknown := kinds - {"bert", "gelu", "Transformer", "Pooling", "Normalize"}:
            raise ValueError(", ".join(sorted(unknown)))
        if self._by_first_token == pooling["pooling_mode_mean_tokens"]:
            raise ValueError("1_Pooling")
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._width, self._epsilon = config["hidden_size"], config["layer_norm_eps"]
        self._longest = min(sentences["max_seq_length"], config["max_position_embeddings"])
        self._lower_case = sentences.get("do_lower_case", False)
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(self._longest)
        self._tokenizer = tokenizer.compile()
        # The table of tokens is most of the file, and stays on disk.
        self._file = safe_open(folder / "model.safetensors", "numpy")
        names = set(self._file.keys()) - {_TOKENS}
        self._weights = {name: self._file.get_tensor(name).astype(np.float32) for name in names}
        self.encode([""], None)

    def encode(self, texts: Sequence[str], progress: Progress | None) -> Array:
        vectors = np.empty((len(texts), self._width), np.float32)
        for start in range(0, len(texts), _BATCH):
            if progress:
                progress(start / len(texts))
            tokens = [self._tokens(text) for text in texts[start : start + _BATCH]]
            vectors[start : start + _BATCH] = self._pooled(tokens)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _tokens(self, text: str) -> list[int]:
        head = text.strip()[: self._longest * _MOST_CHARACTERS_PER_TOKEN]
        head = head.encode(errors="replace").decode()  # a lone surrogate is refused
        return self._tokenizer.encode(head.lower() if self._lower_case else head).ids

    def _pooled(self, tokens: list[list[int]]) -> list[Array]:
        """The texts' tokens are rows of one matrix, so nothing is padded or masked."""
        texts = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, tokens)]))]
        table = self._file.get_slice(_TOKENS)
        states = np.vstack([table[token : token + 1] for text in tokens for token in text])
        places = np.concatenate([np.arange(len(text)) for text in tokens])
        states = states + self._weights["embeddings.position_embeddings.weight"][places]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised(states, "embeddings")
        for layer in range(self._layers):
            states = self._layer(states, texts, f"encoder.layer.{layer}")
        return [states[text][0] if self._by_first_token else states[text].mean(0) for text in texts]

    def _layer(self, states: Array, texts: list[slice], name: str) -> Array:
        queries, keys, values = (
            self._dense(states, f"{name}.attention.self.{part}")
            .reshape(len(states), self._heads, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attended = [_attend(queries[:, text], keys[:, text], values[:, text]) for text in texts]
        mixed = np.concatenate(attended, 1).swapaxes(0, 1).reshape(states.shape)
        states = self._added(states, mixed, f"{name}.attention.output")
        inner = _gelu(self._dense(states, f"{name}.intermediate.dense"))
        return self._added(states, inner, f"{name}.output")

    def _added(self, states: Array, inputs: Array, name: str) -> Array:
        return self._normalised(states + self._dense(inputs, f"{name}.dense"), name)

    def _dense(self, inputs: Array, name: str) -> Array:
        outputs = inputs @ self._weights[f"{name}.weight"].T
        outputs += self._weights[f"{name}.bias"]
        return outputs

    def _normalised(self, states: Array, name: str) -> Array:
        states = states - states.mean(1, keepdims=True)
        states /= np.sqrt(np.square(states).mean(1, keepdims=True) + self._epsilon)
        states *= self._weights[f"{name}.LayerNorm.weight"]
        states += self._weights[f"{name}.LayerNorm.bias"]
        return states


def _attend(queries: Array, keys: Array, values: Array) -> Array:
    """Each is [heads, tokens, width of a head]."""
    scores = queries / math.sqrt(queries.shape[2]) @ keys.swapaxes(1, 2)
    scores -= scores.max(2, keepdims=True)
    np.exp(scores, out=scores)
    return scores @ values / scores.sum(2, keepdims=True)


def _gelu(inputs: Array) -> Array:
    """In its tanh form, which is within 0.001 of the exact one and far quicker."""
    for start in range(0, len(inputs), 32):  # rows that fit in the processor's cache
        rows = inputs[start : start + 32]
        rows *= 0.5 + 0.5 * np.tanh(rows * (0.7978846 + 0.0356774 * rows * rows))
    return inputs
