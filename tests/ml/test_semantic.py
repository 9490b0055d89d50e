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
from classifier.ml.model_file import read_model
from classifier.ml.model_file import write_model as write_file
from classifier.ml.recipes.kernel_ridge import Solver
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


def with_meaning(count, seed, clarity=0.1, noise=0.25):
    """Texts whose words say little and whose vectors say much."""
    texts, labels = noisy(count, [1, 1, 1], seed, clarity=clarity)
    vectors = np.eye(WIDTH)[labels] + np.random.default_rng(seed).normal(0, noise, (count, WIDTH))
    return list(map(Embedded, texts, vectors)), labels.tolist()


def test_vectors_match_the_obvious_formula(folder):
    texts = {"goal match": [0, 2, 3], "": [0], "bank " * 50: [0] + [4] * 5, "\ud800": [0, 1]}
    expected = [obvious_vector(folder, tokens) for tokens in texts.values()]
    vectors = embeddings.current().embed(list(texts) * 5)
    np.testing.assert_allclose(vectors, expected * 5, atol=0.06)


def test_a_plain_bert_gives_the_mean_of_its_tokens_in_lower_case(folder):
    expected = obvious_vector(folder, [0, 2, 4])
    (folder / "modules.json").unlink()
    weights = load_file(path := folder / "model.safetensors").items()
    save_file({f"bert.{k}".replace("Norm.weight", "Norm.gamma"): v for k, v in weights}, path)
    np.testing.assert_allclose(Embedder(folder).embed(["GOAL Bank"])[0], expected, atol=0.06)


def test_kernel_ridge_matches_scikit_learn():
    from sklearn.kernel_ridge import KernelRidge

    random, held = np.random.default_rng(0), np.arange(40) < 10
    vectors, targets = random.random((40, 5), np.float32), random.random((40, 3))
    solver = Solver(vectors, np.full(40, 0.3))
    head, peer = solver.fit(targets), KernelRidge(0.3, kernel="rbf", gamma=1)
    expected = peer.fit(head.support, targets).predict(head.support)
    np.testing.assert_allclose(head.scores(vectors), 2 * expected - 1, atol=0.01)
    expected = peer.fit(head.support[~held], targets[~held]).predict(head.support[held])
    np.testing.assert_allclose(solver.held_out(held, targets), 2 * expected - 1, atol=0.01)


@pytest.mark.parametrize("several", [False, True])
def test_meaning_helps_where_words_do_not(folder, several):
    (texts, labels), test = with_meaning(150, 0), with_meaning(300, 1)
    labels = [[label] for label in labels] if several else labels
    TextClassifier("semantic").fit(texts, labels).save(file := io.BytesIO())
    model = TextClassifier.load(file)
    assert model.score(*test) > 0.9 > 0.7 > TextClassifier().fit(texts, labels).score(*test)
    assert (model.out_of_fold(texts, labels).chosen.argmax(1) == np.ravel(labels)).mean() > 0.9
    assert model.explain(texts[0]) and model.predict_proba([]).shape == (0, 3)


def test_only_unsure_texts_are_embedded(folder, monkeypatch):
    model = TextClassifier("semantic").fit(*with_meaning(1200, 0, clarity=0.5))
    (texts, labels), asked = with_meaning(400, 1, clarity=0.5), []

    def vectors(self, texts):
        asked.extend(texts)
        return np.array([text.vector for text in texts], np.float32)

    monkeypatch.setattr(Embedder, "vectors", vectors)
    assert model.score(texts, labels) > 0.97
    assert 0 < len(asked) < 200


def test_a_language_model_that_does_not_help_is_not_needed(folder):
    texts, labels = with_meaning(1200, 0, clarity=0.35, noise=100)
    TextClassifier("semantic").fit(texts, labels).save(file := io.BytesIO())
    embeddings._known.clear()
    model = TextClassifier.load(file)
    assert model.language_model_trial.asked == 0
    expected = TextClassifier().fit(texts, labels).predict_proba(texts[:50])
    np.testing.assert_allclose(model.predict_proba(texts[:50]), expected)


@pytest.mark.parametrize("tags", [0, 6])
def test_untagged_texts_carry_the_names_to_texts_without_them(folder, tags):
    def texts(words, label):
        vectors = np.eye(WIDTH)[label] + random.normal(0, 0.1, (len(words), WIDTH))
        return list(map(Embedded, words, vectors))

    random, names = np.random.default_rng(0), ["football", "banking"]
    sides = [texts([f"{name} a{n}" for n in range(40)], k) for k, name in enumerate(names)]
    pool = [text for pair in zip(*sides, strict=True) for text in pair]
    model = TextClassifier("semantic").fit(
        pool[:tags], names * (tags // 2), pool[tags:], dict.fromkeys(names, "")
    )
    assert model.predict(texts(["zzz"], 0) + texts(["zzz"], 1)).tolist() == names


def test_a_model_file_from_the_first_release_answers(folder):
    TextClassifier("semantic").fit(["goal", "bank"] * 3, [0, 1] * 3).save(file := io.BytesIO())
    header, parts = read_model(file)
    kept = ("recipe.words.", "recipe.key", "calibration.", "familiarity.")
    arrays = {name: array for name, array in parts._arrays.items() if name.startswith(kept)}
    weights = np.random.default_rng(0).standard_normal((WIDTH + 1, 2), np.float32)
    arrays |= {"recipe.weights": weights, "recipe.shares": [0.0, 2.0], "recipe.bias": [0.0, 1.0]}
    write_file(file := io.BytesIO(), header, arrays)
    first, second = 2 * (obvious_vector(folder, [0, 3]) @ weights[:-1] + weights[-1]) + [0, 1]
    assert TextClassifier.load(file).decision_function(["match"]) == pytest.approx(
        second - first, abs=0.2
    )


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["NBA总决赛开打", "央行下調利率"], "zh"),
        (["Bank cuts rates for the first time", "Beyoncé wins again"], "en"),
        (["La banque baisse ses taux", "Die Bank senkt die Zinsen"], ""),
        (["日銀が金利を下げた"], ""),
        (["央行下调利率", "Bank cuts rates for the first time"], ""),
        ([], ""),
    ],
)
def test_the_language_picks_the_model(texts, language):
    assert embeddings.language_of(texts) == language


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
    with pytest.raises(UserError, match="no folder"):
        Embedder(tmp_path / "mistyped").download()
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
