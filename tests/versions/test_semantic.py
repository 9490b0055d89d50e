import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from classifier.ml import embeddings
from classifier.models import EmbeddingModel, Role
from classifier.versions.requests import start_training
from classifier.views.versions import semantic
from tests.ml.test_semantic import write_model
from tests.support.factories import make_documents, make_user, news, run_jobs


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    write_model(tmp_path / "model")
    yield str(tmp_path / "model")
    embeddings.set_default_source(embeddings.DEFAULT_SOURCE)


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
    project.refresh_from_db()
    start_training(project, None)
    run_jobs("train", "score")
    assert [version.recipe for version in project.versions.all()] == ["semantic"] * 2
    assert len(embedded) == len(set(embedded)) == 61


def test_the_model_that_a_live_version_needs_is_kept(project, folder, tmp_path):
    make_documents(project, news(30))
    call_command("semantic", project.slug, "--model", folder)
    call_command("train", project.slug)
    write_model(tmp_path)
    with (tmp_path / "config.json").open("a") as file:
        file.write(" ")
    with pytest.raises(CommandError, match="needs the present embedding model"):
        call_command("semantic", project.slug, "--model", str(tmp_path))
    assert EmbeddingModel.objects.get().source == folder


def test_a_folder_without_a_model_changes_nothing(project, admin_client, url, tmp_path):
    admin_client.post(url, {"source": str(tmp_path)})
    (job,) = run_jobs("semantic", may_fail=True)
    project.refresh_from_db()
    assert "not a complete" in job.error
    assert (project.recipe, EmbeddingModel.objects.count()) == ("auto", 0)


def test_only_a_site_admin_names_the_model(project, client_of, url, folder):
    client_of(make_user("chief", project, Role.ADMIN)).post(url, {"source": folder})
    assert project.jobs.get().arguments == {"source": embeddings.DEFAULT_SOURCE}


def test_without_the_extra_the_page_says_how_to_get_it(project, admin_client, url, monkeypatch):
    monkeypatch.setattr(semantic, "is_installed", lambda: False)
    assert "pip install" in admin_client.post(url, {"source": "any"}).text
    assert not project.jobs.exists()
