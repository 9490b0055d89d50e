import json
import re

import pytest

from classifier.documents.filters import DocumentFilter
from classifier.events import record
from classifier.jobs.runner import Progress, Stopped
from classifier.models import Document, Event, Job, Label, Origin
from classifier.projects.lifecycle import create_project
from classifier.tags import bulk_changes, undoing
from classifier.tags.bulk_changes import Action, Selection, change_selection
from classifier.tags.changes import tag_document, withdraw_tags
from tests.support.factories import make_documents, make_label, news, run_jobs

CHANGE = "/projects/news/documents/change/"


def state(project):
    documents = Document.objects.of(project.first_field).prefetch_related("tags__label")
    return {d.text: (sorted(t.label.name for t in d.tags.all()), d.origin) for d in documents}


def last_event(project):
    return project.events.latest("pk")


def undo(client, event):
    return client.post(f"/projects/news/history/{event.pk}/undo/", follow=True)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(bulk_changes, "BATCH_SIZE", 4)
    monkeypatch.setattr(undoing, "BATCH_SIZE", 4)


@pytest.mark.parametrize(
    ("action", "after"), [("tag", (["汽车"], "picked")), ("untag", ([], "")), ("delete", None)]
)
@pytest.mark.parametrize("size", [6, 30])
def test_all_that_match_change_and_come_back(
    project, editor, client_of, small_batches, action, after, size
):
    rows = news(size)
    newest = make_documents(project, rows)[-1].pk
    make_documents(project, [("came later", "体育")])
    before, client = state(project), client_of(editor)
    sport, cars = make_label(project, "体育"), make_label(project, "汽车")
    data = {"action": action, "label": cars.pk, "all": "on", "newest": newest}
    response = client.post(f"{CHANGE}?label={sport.pk}", data)
    assert len(run_jobs("change-selection")) == (size > 6)
    changed = before | {text: after for text, label in rows if label == "体育"}
    assert state(project) == {text: tags for text, tags in changed.items() if tags}
    done = client.get(response.url, follow=True).context["done"]
    assert done.event.values["count"] == size // 3
    undo(client, done.event)
    assert len(run_jobs("undo")) == (size > 6)
    assert state(project) == before
    assert undo(client, done.event).status_code == 400


def test_only_ticked_documents_of_this_project_change(project, admin, admin_client):
    ticked, _ = make_documents(project, [("a", None), ("b", None)])
    other = create_project("Other", admin)
    (foreign,) = make_documents(other, [("c", None)])
    admin_client.post(CHANGE, {"action": "delete", "id": [ticked.pk, foreign.pk]})
    assert (list(state(project)), list(state(other))) == (["b"], ["c"])
    gone = admin_client.get(f"/projects/news/documents/{ticked.pk}/")
    assert gone.status_code == 404 and last_event(project).get_absolute_url() in gone.text


@pytest.mark.parametrize(
    ("query", "data"),
    [
        ("", {"action": "delete", "newest": 10**9}),
        ("", {"action": "delete", "id": "x"}),
        ("label=x", {"action": "delete", "all": "on", "newest": 10**9}),
        ("q=nothing", {"action": "delete", "all": "on", "newest": 10**9}),
        ("", {"action": "tag", "all": "on", "newest": 10**9}),
    ],
)
def test_a_bad_request_changes_nothing(project, admin_client, query, data):
    make_documents(project, news(3))
    before, events = state(project), Event.objects.count()
    assert admin_client.post(f"{CHANGE}?{query}", data).status_code == 400
    assert (state(project), Event.objects.count()) == (before, events)


def test_several_labels_add_up_but_the_models_do_not_become_a_persons(project, editor):
    project.first_field.multi_label = True
    make_documents(project, [("old", ["体育", "旧"])])
    make_documents(project, [("blind", "财经")], origin=Origin.BLIND)
    make_documents(project, [("model", "体育")], origin=Origin.MODEL)
    Label.objects.filter(name="旧").update(retired=True)
    change_selection(
        project.first_field, editor, Selection(), Action.TAG, make_label(project, "财经").pk
    )
    assert state(project) == {
        "old": (["体育", "旧", "财经"], "picked"),
        "blind": (["财经"], "blind"),
        "model": (["体育", "财经"], "model"),
    }
    event = record(project, None, Event.Kind.TAGS, "Took back")
    assert (
        withdraw_tags(
            event, project.first_field, project.documents.values_list("pk", flat=True), Origin.MODEL
        )
        == 0
    )
    sport = make_label(project, "体育")
    change_selection(project.first_field, editor, Selection(), Action.REMOVE_LABEL, sport.pk)
    assert state(project)["old"] == (["旧", "财经"], "picked")


def test_a_job_that_died_goes_on_as_one_event(project, editor, client_of, small_batches):
    documents = make_documents(project, [(f"text {n}", None) for n in range(10)])
    sport, cars = make_label(project, "体育"), make_label(project, "汽车")
    job = change_selection(
        project.first_field, editor, Selection(DocumentFilter()), Action.TAG, sport.pk
    )

    class Dying(Progress):
        def __call__(self, share):
            if share:
                raise Stopped

    with pytest.raises(Stopped):
        bulk_changes.run_change(Job.objects.get(pk=job.pk), Dying(job))
    event = last_event(project)
    assert event.values["count"] == 4
    assert undo(client_of(editor), event).status_code == 400
    tag_document(project.first_field, documents[-1].pk, [cars.pk], editor, Origin.PICKED)
    run_jobs("change-selection")
    event.refresh_from_db()
    assert event.values["count"] == event.tag_changes.count() == 10
    assert state(project)["text 9"] == (["汽车"], "picked")


def test_undo_keeps_later_tags(project, admin, editor, client_of):
    first, _ = make_documents(project, [("a", "体育"), ("b", "体育")])
    event = change_selection(project.first_field, editor, Selection(), Action.UNTAG)
    tag_document(
        project.first_field, first.pk, [make_label(project, "汽车").pk], admin, Origin.PICKED
    )
    assert "1 document is as it was" in undo(client_of(editor), event).text
    assert state(project) == {"a": (["汽车"], "picked"), "b": (["体育"], "imported")}


def test_editors_undo_their_own_and_admins_anyones(project, admin, editor, viewer, client_of):
    first, second = make_documents(project, news(2))
    by_admin = change_selection(
        project.first_field, admin, Selection(ids=(first.pk,)), Action.DELETE
    )
    by_editor = change_selection(
        project.first_field, editor, Selection(ids=(second.pk,)), Action.DELETE
    )
    assert client_of(viewer).post(CHANGE, {"action": "untag", "id": first.pk}).status_code == 403
    assert undo(client_of(editor), by_admin).status_code == 403
    assert client_of(editor).get("/projects/news/history/").text.count("/undo/") == 1
    assert undo(client_of(admin), by_editor).status_code == 200
    assert list(state(project)) == [second.text]


@pytest.mark.parametrize("ticked", [True, False])
def test_the_pages_export_takes_the_ticked_or_all_that_match(project, viewer, client_of, ticked):
    first, *_ = make_documents(project, [("北京一", None), ("北京二", None), ("上海", None)])
    client = client_of(viewer)
    html = client.get("/projects/news/documents/", {"q": "北京"}).text
    url = re.search(r'value="jsonl" formaction="([^"]+)"', html)[1]
    client.post(url, {"format": "jsonl", "id": [first.pk] if ticked else []})
    (job,) = run_jobs("export")
    lines = client.get(f"{job.get_absolute_url()}download/file/").getvalue().splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["北京一", "北京二"][: 2 - ticked]


def test_undoing_a_deletion_makes_no_second_copy_and_loses_no_tag(project, admin):
    before = [("same", "体育"), ("bare", None), ("other", "体育"), ("gone", "体育")]
    ids = tuple(document.pk for document in make_documents(project, before))
    event = change_selection(project.first_field, admin, Selection(ids=ids), Action.DELETE)
    make_documents(project, [("same", "体育"), ("bare", "财经"), ("other", "财经")])
    assert undoing.undo(event, admin).restored == 2
    texts = Document.objects.visible(project).values_list("text", flat=True)
    assert sorted(texts) == ["bare", "gone", "other", "other", "same"]
