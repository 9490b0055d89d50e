import gc
import tracemalloc

import pytest

from classifier.ml import TextClassifier
from classifier.models import Field
from classifier.predictions import loaded_models
from classifier.projects.lifecycle import create_project
from tests.support.api import Caller
from tests.support.factories import TOPICS, make_version

SPORT = TOPICS["体育"].replace(" ", "，")


def test_results_come_in_order_and_name_their_version(project, api):
    make_version(project)
    answer = api("POST", "classify", {"texts": [SPORT, "", f"<p>{SPORT}</p>"]})
    sport, empty, html = answer["results"]
    assert (answer["version"], sport["labels"], html) == (1, ["体育"], sport)
    nothing = {"labels": [], "confidence": 0, "sure": False, "doubt": "empty"}
    assert empty == nothing | {"fields": {"labels": nothing}}
    assert api("POST", "classify", {"texts": []})["results"] == []


def test_top_labels_and_evidence(project, api):
    make_version(project)
    body = {"texts": [SPORT, " "], "top": 2, "evidence": True}
    result, empty = api("POST", "classify", body)["results"]
    first, second = result["top"]
    assert first == {"label": "体育", "probability": pytest.approx(result["confidence"])}
    assert second["probability"] < first["probability"]
    assert result["evidence"][0]["weight"] > 0
    assert all(SPORT[word["start"] : word["end"]] == word["text"] for word in result["evidence"])
    assert (empty["top"], empty["evidence"]) == ([], [])


def test_a_rollback_and_a_rename_show_in_the_next_answer(project, api):
    first = make_version(project)
    make_version(project)
    assert api("POST", "classify", {"texts": [SPORT]})["version"] == 2
    api("POST", "versions/1/promote")
    api("PATCH", f"labels/{first.label_ids[0]}", {"name": "运动"})
    answer = api("POST", "classify", {"texts": [SPORT]})
    assert (answer["version"], answer["results"][0]["labels"]) == (1, ["运动"])
    assert Field.objects.get().pinned


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({"texts": ["a", 1]}, 422, "texts.1"),
        ({"text": "a"}, 422, "texts"),
        ({"texts": [], "tpo": 1}, 422, "tpo"),
        ({"texts": ["a"] * 10_001}, 413, "texts"),
        ({"texts": ["a", "a" * 2_000_001]}, 413, "texts.1"),
        ({"texts": ["a" * 2**20] * 21}, 413, None),
        ({"texts": ["a"]}, 400, "version"),
        ("{", 400, None),
    ],
)
def test_errors_have_one_shape_and_name_the_field(api, body, status, field):
    error = api("POST", "classify", body, status=status)["error"]
    assert error == {"field": field, "message": error["message"]}


def test_wrong_tokens_paths_and_methods(api):
    assert "Bearer" in Caller("wrong")("GET", "/projects", status=401)["error"]["message"]
    assert api("GET", "/nowhere", status=404)["error"]
    assert api("GET", "classify", status=405)["error"]["message"] == "This takes POST."


def test_a_token_keeps_to_its_limits(project, admin, api_of):
    make_version(project)
    other = create_project("Other", admin)
    classifier, of_other = api_of(admin, classify_only=True), api_of(admin, project=other)
    classifier("POST", "classify", {"texts": ["a"]})
    classifier("GET", "documents", status=403)
    of_other("POST", "classify", {"texts": ["a"]}, status=404)
    assert [one["slug"] for one in of_other("GET", "/projects")["items"]] == ["other"]
    for limited in (classifier, of_other):
        limited("POST", "/projects", {"name": "New"}, status=403)


def test_the_rate_is_limited_for_each_token(project, admin, api_of, settings, monkeypatch):
    monkeypatch.setattr("classifier.api.base.monotonic", lambda: 45.0)
    settings.API_CALLS_A_MINUTE = 2
    eager = api_of(admin)
    eager("GET", "/projects"), eager("GET", "/projects")
    response = eager.client.get("/api/v1/projects")
    assert (response.status_code, response["Retry-After"]) == (429, "15")
    api_of(admin)("GET", "/projects")
    monkeypatch.setattr("classifier.api.base.monotonic", lambda: 61.0)
    eager("GET", "/projects")


def test_loaded_models_stay_within_their_memory(project, settings):
    settings.MODEL_CACHE_MB = 10
    names = [make_version(project).file.name for _ in range(4)]
    for name in [*names[:2], names[0], *names[2:3]]:
        loaded_models.load_model(name)
    assert [name in loaded_models._models for name in names] == [True, False, True, False]


@pytest.mark.parametrize("recipe", ["linear", "bayes-nltk"])
def test_a_model_counts_for_the_memory_that_it_takes(recipe, tmp_path):
    texts = [" ".join(f"w{n}x{place}" for place in range(500)) for n in range(60)]
    TextClassifier(recipe).fit(texts, ["a", "b"] * 30).save(tmp_path / "model")
    tracemalloc.start()
    model = TextClassifier.load(tmp_path / "model")
    gc.collect()
    taken = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert loaded_models.bytes_held(model) == pytest.approx(taken, rel=0.15)
