import pytest
from django.core.management import call_command
from django.urls import reverse

from classifier.ml import embeddings
from classifier.models import EmbeddingModel, Role
from classifier.predictions import loaded_models
from classifier.predictions.loaded_models import load_model
from classifier.versions.requests import start_training
from tests.ml.test_semantic import write_model
from tests.support.factories import make_documents, make_user, news, run_jobs


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "_chosen", {})
    monkeypatch.setattr(embeddings, "_known", {})
    return str(write_model(tmp_path / "model"))


@pytest.fixture
def url(project):
    return reverse("semantic", args=[project.slug])


def test_each_document_is_embedded_once(project, admin_client, url, folder, monkeypatch):
    embedded, embed = [], embeddings.Embedder.embed

    def counted(self, texts, progress=None):
        embedded.extend(filter(None, texts))
        return embed(self, texts, progress)

    monkeypatch.setattr(embeddings.Embedder, "embed", counted)
    make_documents(project, [*news(60), ("球队，比赛", None)], sample_key=0.5)
    admin_client.post(url, {"source": folder})
    run_jobs("semantic", "train", "score")
    project.first_field.refresh_from_db()
    start_training(project.first_field, None)
    run_jobs("train", "score")
    assert [version.recipe for version in project.first_field.versions.all()] == ["semantic"] * 2
    assert len(embedded) == len(set(embedded)) == 61


def test_a_version_keeps_its_language_model_when_another_is_named(project, folder, tmp_path):
    make_documents(project, news(30))
    call_command("semantic", project.slug, "--model", folder)
    call_command("train", project.slug)
    call_command("semantic", project.slug, "--model", str(write_model(tmp_path / "new", seed=1)))
    call_command("train", project.slug)
    embeddings._chosen.clear(), embeddings._known.clear(), loaded_models._models.clear()
    models = [
        load_model(version.file.name) for version in project.first_field.versions.order_by("number")
    ]
    assert [model.answer(["球队"]).chosen.sum() for model in models] == [1, 1]
    sources = [embeddings.with_key(model._fit.recipe.key).source for model in models]
    assert sources == [folder, str(tmp_path / "new")]


def test_a_folder_without_a_model_changes_nothing(project, admin_client, url, tmp_path):
    admin_client.post(url, {"source": str(tmp_path)})
    (job,) = run_jobs("semantic", may_fail=True)
    project.first_field.refresh_from_db()
    assert "not a complete" in job.error
    assert (project.first_field.recipe, EmbeddingModel.objects.count()) == ("auto", 0)


def test_only_a_site_admin_names_the_model(project, client_of, url, folder):
    client_of(make_user("chief", project, Role.ADMIN)).post(url, {"source": folder})
    assert project.jobs.get().arguments == {"source": ""}


def test_the_page_offers_the_model_for_the_language(project, admin_client, url, monkeypatch):
    monkeypatch.setattr(embeddings.Embedder, "is_ready", lambda self: False)
    make_documents(project, news(10))
    EmbeddingModel.objects.create(source=embeddings.DEFAULT_SOURCE)  # as 0.1.0 left it
    page = admin_client.get(url).text
    assert "bert-base-chinese" in page and "412 MB" in page


def test_the_report_advises_it_and_then_says_what_it_did(project, admin_client, url, folder):
    make_documents(project, [(text, "ab"[n // 2 % 2]) for n, (text, _) in enumerate(news(40))])
    call_command("train", project.slug)
    assert url in admin_client.get(reverse("version", args=[project.slug, 1])).text
    call_command("semantic", project.slug, "--model", folder)
    call_command("train", project.slug)
    page = admin_client.get(reverse("version", args=[project.slug, 2])).text
    assert "In a trial on 40 held-out documents" in page and url not in page
