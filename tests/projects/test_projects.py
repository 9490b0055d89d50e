from django.core.files.storage import default_storage

from classifier.models import Document, Field, Project
from classifier.projects.lifecycle import create_project, erase_deleted_projects
from tests.support.factories import make_documents, make_version, news

SETTINGS = {"name": "新闻", "recipe": "linear", "holdout": 30}


def test_projects_of_one_name_get_slugs_of_their_own(admin):
    names = ["新闻 分类", "新闻 分类", "???"]
    slugs = [create_project(name, admin).slug for name in names]
    assert slugs == ["新闻-分类", "新闻-分类-2", "project"]


def test_settings_change_but_the_slug_stays(project, admin_client):
    admin_client.post("/projects/news/settings/", SETTINGS | {"multi_label": "on"})
    project = Project.objects.get()
    assert (project.name, project.slug, project.first_field.holdout) == ("新闻", "news", 0.3)
    make_documents(project, [("text", ["a", "b"])])
    assert "several labels: 1" in admin_client.post("/projects/news/settings/", SETTINGS).text
    assert Field.objects.get().multi_label


def test_deleting_a_project_erases_it_alone(project, admin, admin_client):
    other = create_project("Other", admin)
    for each in (project, other):
        make_documents(each, news(6))
    file, kept_file = make_version(project).file.name, make_version(other).file.name
    assert admin_client.post("/projects/news/settings/delete/", {"name": "x"}).status_code == 400
    admin_client.post("/projects/news/settings/delete/", {"name": "News"})
    assert admin_client.get("/projects/news/").status_code == 404
    erase_deleted_projects()
    assert list(Project.with_deleted.all()) == [other]
    assert Document.objects.count() == 6
    assert not default_storage.exists(file)
    assert default_storage.exists(kept_file)
