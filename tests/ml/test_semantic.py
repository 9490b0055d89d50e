"""The semantic recipe, on a tiny model with random weights and on made-up vectors."""

import io
import json
import pickle

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from classifier.errors import UserError
from classifier.ml import TextClassifier, embeddings
from classifier.ml.embeddings import Embedded, Embedder
from tests.ml.samples import noisy

WIDTH, HEADS, LONGEST = 8, 2, 6
TOKENS = ["[CLS]", "[UNK]", "goal", "match", "bank", "rates"]


def write_model(folder, seed=0, model_type="bert"):
    (folder / "1_Pooling").mkdir(parents=True)
    config = {"model_type": model_type, "hidden_act": "gelu", "hidden_size": WIDTH}
    config |= {"num_hidden_layers": 1, "num_attention_heads": HEADS, "layer_norm_eps": 1e-12}
    for name, content in {
        "config": config | {"max_position_embeddings": LONGEST},
        "modules": [{"type": "models.Transformer"}, {"type": "models.Pooling"}],
        "sentence_bert_config": {"max_seq_length": LONGEST},
        "1_Pooling/config": {"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True},
    }.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    tokenizer = Tokenizer(models.WordPiece({t: i for i, t in enumerate(TOKENS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing([{"ids": [0]}, {"seq": "A"}])
    tokenizer.save(folder / "tokenizer.json")
    tables = ("word", "position", "token_type")
    shapes = {f"embeddings.{name}_embeddings.weight": (6, WIDTH) for name in tables}
    layers = ["attention.self.query", "attention.self.key", "attention.self.value"]
    layers += ["attention.output.dense", "intermediate.dense", "output.dense"]
    norms = ["attention.output.LayerNorm", "output.LayerNorm"]
    for name in ["embeddings.LayerNorm", *(f"encoder.layer.0.{name}" for name in layers + norms)]:
        shapes[f"{name}.weight"] = (WIDTH,) if "Norm" in name else (WIDTH, WIDTH)
        shapes[f"{name}.bias"] = (WIDTH,)
    random = np.random.default_rng(seed)
    arrays = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    save_file(arrays, folder / "model.safetensors")
    return folder


def obvious_vector(folder, tokens):
    stored = load_file(folder / "model.safetensors")
    w = {name.removeprefix("encoder.layer.0."): array for name, array in stored.items()}

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    places = {"word": tokens, "position": range(len(tokens)), "token_type": 0}
    x = norm(
        sum(w[f"embeddings.{k}_embeddings.weight"][v] for k, v in places.items()), "embeddings"
    )
    parts = [np.hsplit(dense(x, f"attention.self.{p}"), HEADS) for p in ("query", "key", "value")]
    heads = [softmax(q @ k.T / 2, axis=1) @ v for q, k, v in zip(*parts, strict=True)]
    x = norm(x + dense(np.hstack(heads), "attention.output.dense"), "attention.output")
    inner = dense(x, "intermediate.dense")
    x = norm(x + dense(inner * (1 + erf(inner / 2**0.5)) / 2, "output.dense"), "output").mean(0)
    return x / np.linalg.norm(x)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "_chosen", {})
    monkeypatch.setattr(embeddings, "_known", {})
    embeddings.set_default_source(write_model(tmp_path / "model"))
    return tmp_path / "model"


def with_meaning(count, seed):
    """Texts whose words say little and whose vectors say much."""
    texts, labels = noisy(count, [1, 1, 1], seed, clarity=0.1)
    vectors = np.eye(WIDTH)[labels] + np.random.default_rng(seed).normal(0, 0.25, (count, WIDTH))
    return list(map(Embedded, texts, vectors)), labels.tolist()


def test_vectors_match_the_obvious_formula(folder):
    texts = {"goal match": [0, 2, 3], "": [0], "bank " * 50: [0] + [4] * 5, "\ud800": [0, 1]}
    expected = [obvious_vector(folder, tokens) for tokens in texts.values()]
    vectors = embeddings.current().embed(list(texts) * 5)
    np.testing.assert_allclose(vectors, expected * 5, atol=0.06)


@pytest.mark.parametrize("several", [False, True])
def test_meaning_helps_where_words_do_not(folder, several):
    (texts, labels), test = with_meaning(150, 0), with_meaning(300, 1)
    labels = [[label] for label in labels] if several else labels
    TextClassifier("semantic").fit(texts, labels).save(file := io.BytesIO())
    model = TextClassifier.load(file)
    assert model.score(*test) > 0.9 > 0.7 > TextClassifier().fit(texts, labels).score(*test)
    assert (model.out_of_fold(texts, labels).chosen.argmax(1) == np.ravel(labels)).mean() > 0.9
    assert model.explain(texts[0]) and model.predict_proba([]).shape == (0, 3)


def test_a_text_that_carries_its_vector_gets_the_same_answer(folder):
    texts = ["goal match", "match", "bank rates", "rates"]
    model = TextClassifier("semantic").fit(texts * 3, [0, 0, 1, 1] * 3)
    carried = pickle.loads(pickle.dumps(Embedded("match", embeddings.current().embed(texts)[1])))
    mixed = model.predict_proba([texts[0], carried, *texts[2:]])
    np.testing.assert_allclose(mixed, model.predict_proba(texts), atol=1e-4)


def test_only_the_same_embedding_model_may_answer(folder, tmp_path):
    model = TextClassifier("semantic").fit(["goal", "bank"], ["sport", "money"])
    embeddings._known.clear()
    embeddings.set_default_source(write_model(tmp_path / "copy"))
    assert model.predict(["goal"]).tolist() == ["sport"]
    embeddings._known.clear()
    embeddings.set_default_source(write_model(tmp_path / "other", seed=1))
    with pytest.raises(UserError, match="needs the language model"):
        model.predict(["goal"])


def test_a_folder_that_cannot_be_used_is_named(folder, tmp_path):
    with pytest.raises(UserError, match="mpnet"):
        Embedder(write_model(tmp_path / "mpnet", model_type="mpnet")).download()
    (folder / "model.safetensors").write_bytes(b"not weights")
    with pytest.raises(UserError, match="not a complete"):
        Embedder(folder).embed(["goal"])
    (folder / "tokenizer.json").unlink()
    with pytest.raises(UserError, match=r"tokenizer\.json"):
        Embedder(folder).embed(["goal"])


def test_only_download_goes_online(folder, monkeypatch):
    def snapshot_download(name, allow_patterns, local_files_only=False, **_):
        if not local_files_only:
            fetched.append(name)
        if not fetched:
            raise FileNotFoundError
        return str(folder)

    def hf_hub_download(name, file, revision, tqdm_class):
        with tqdm_class(total=4, initial=1) as bar:
            bar.update(2)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", hf_hub_download)
    fetched = []
    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    embeddings.set_default_source("maker/model")
    with pytest.raises(UserError, match="not on this computer"):
        TextClassifier("semantic").fit(["goal", "bank"], [0, 1])
    assert not embeddings.current().is_ready() and not fetched
    embeddings.current().download((shares := []).append)
    assert shares == [0.75]
    assert embeddings.current().is_ready() and fetched == ["maker/model"]
