import io
import json
from pathlib import Path

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection
from django.urls import reverse

from classifier.datasets.exports import start_export
from classifier.documents.filters import DocumentFilter
from classifier.models import Delivery, Kind, Label, Origin, Webhook
from classifier.projects.fields import add_field
from classifier.projects.keywords import add_keyword, keyword_ids
from classifier.tags.bulk_changes import Action, Selection, change_selection
from classifier.tags.changes import tag_document
from classifier.versions.evaluation.scored import predictions
from classifier.versions.requests import start_evaluation
from tests.support.factories import make_documents, make_label, make_version, news, run_jobs
from tests.support.uploads import csv_bytes, imported, stored

SECRET = "zanzibarwitness"
HEADER = ("title", "text", "label")
ROWS = [
    (f"The {SECRET} speaks", f"A {SECRET} is named here", "体育"),
    ("Shares", "They rose", "财经"),
]


def places_holding(project, word):
    rows = {
        model.__name__: json.dumps(list(model._base_manager.values_list()), default=str).encode()
        for model in apps.get_app_config("classifier").get_models()
    }
    names = [f"{project.pk}/{name}" for name in default_storage.listdir(str(project.pk))[1]]
    files = {name: Path(default_storage.path(name)).read_bytes() for name in names}
    if connection.vendor == "sqlite":
        blocks = connection.cursor().execute("SELECT block FROM classifier_search_data")
        rows["search index"] = b"".join(block for (block,) in blocks)
    return {name for name, content in (rows | files).items() if word.encode() in content}


def test_an_erased_document_is_nowhere(project, admin, admin_client):
    make_version(project, news(30))
    before = places_holding(project, SECRET)
    Webhook.objects.create(project=project, url="https://example.org/", secret="x", paused=True)
    content, columns = csv_bytes(ROWS, HEADER), {"title": "title", "text": "text"}
    imported(project, content, **columns)
    again = imported(project, content, **columns)
    other = imported(project, [("新车上市了", "汽车")])
    document = project.documents.get(text__contains=SECRET)
    tag_document(
        project.first_field, document.pk, [make_label(project, "财经").pk], admin, Origin.PICKED
    )
    start_export(project.first_field, admin, "jsonl", DocumentFilter())
    start_evaluation(project.first_field, admin, "test.csv", io.BytesIO(content))
    run_jobs("export", "evaluate")
    change_selection(project.first_field, admin, Selection(ids=(document.pk,)), Action.DELETE)
    # Three tables, two originals, a report, an export and an evaluation's rows.
    assert len(places_holding(project, SECRET) - before - {"search index"}) == 8

    job = admin_client.post(reverse("document-erase", args=[project.slug, document.pk])).url
    run_jobs("erase-document")
    assert "original files: 2" in admin_client.get(job, follow=True).text
    assert places_holding(project, SECRET) == before
    assert stored(project) == {"They rose": "财经", "新车上市了": "汽车"}
    assert default_storage.exists(other.files.get().file.name)
    assert [delivery.type for delivery in Delivery.objects.all()] == ["document.deleted"]
    assert [row[2] for row in predictions(project.first_field.evaluations.get())] == [
        "",
        "They rose",
    ]
    report = admin_client.get(reverse("dataset-report", args=[project.slug, again.pk]))
    assert b"Shares" in report.getvalue()


def test_keywords_that_only_it_had_are_erased_with_it(project, admin, admin_client):
    field = add_field(project, admin, "Keywords", Kind.KEYWORDS)
    add_keyword(field, admin, "listed", "person")
    erased, other = make_documents(project, news(2))
    for document, names in [
        (erased, [f"{SECRET} once"]),
        (erased, [SECRET, "shared", "past", "listed"]),
        (other, ["past"]),
        (other, ["shared"]),
    ]:
        tag_document(field, document.pk, keyword_ids(field, names), admin, Origin.PICKED)
    admin_client.post(reverse("document-erase", args=[project.slug, erased.pk]))
    run_jobs("erase-document")
    assert set(map(str, Label.objects.listed(field))) == {"listed", "shared", "past"}
    assert not [row for row in Label.objects.values_list() if SECRET in str(row)]
