from datetime import datetime, time, timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from classifier.desk.team import activity, agreement
from classifier.models import Origin
from classifier.tags.changes import tag_document, undo_tags
from tests.support.factories import make_documents, make_label, make_version, news

HOME = "/projects/news/"


def tag(document, name, user):
    label = make_label(document.project, name)
    return tag_document(document.project.first_field, document.pk, [label.pk], user, Origin.PICKED)


def test_an_empty_project_says_what_to_do(project, admin_client, viewer, client_of):
    page = admin_client.get(HOME).text
    assert all(step in page for step in ("Upload a file", "Add a feed", "Add labels"))
    assert "Ask an admin" in client_of(viewer).get(HOME).text


def test_next_steps_follow_the_project_and_the_role(project, admin, editor, client_of):
    def steps(user):
        return [step.page for step in client_of(user).get(HOME).context["steps"]]

    make_documents(project, [("a", None)])
    assert steps(admin) == ["labels"]
    make_documents(project, news(6))
    assert (steps(admin), steps(editor)) == (["versions", "desk"], ["desk"])
    make_version(project)
    assert steps(admin) == ["desk", "classify"]
    assert client_of(admin).get(HOME).context["totals"] == (7, 6, 0, 0, 1, 3)


def test_days_turn_at_local_midnight_and_lead_to_their_documents(
    project, admin, editor, admin_client, monkeypatch
):
    today = timezone.localdate()
    midnight = timezone.make_aware(datetime.combine(today, time.min))
    monkeypatch.setattr(timezone, "now", lambda: midnight + timedelta(hours=1))
    for user, seconds, size in [(editor, 0, 3), (editor, 1, 2), (admin, 1, 1), (admin, 10**7, 4)]:
        tagged_at = midnight - timedelta(seconds=seconds)
        make_documents(project, news(size), Origin.PICKED, tagged_by=user, tagged_at=tagged_at)
    make_documents(project, news(9), tagged_by=admin, tagged_at=midnight)
    tagged = activity(project.first_field)
    assert list(tagged.days.values())[-3:] == [0, 3, 3]
    assert [person[1:] for person in tagged.people] == [("editor", 3, 5, 5), ("admin", 0, 1, 5)]
    assert f"?tagged_on={today}" in admin_client.get(HOME).text
    assert len(admin_client.get(f"{HOME}documents/?tagged_on={today}").context["rows"]) == 3


def test_agreement_counts_two_peoples_tags_once(project, admin, editor, admin_client):
    same, differing, undone, own, settled = make_documents(project, news(5))
    for document in (same, differing, undone, own, settled):
        tag(document, "体育", editor)
    tag(same, "体育", admin)
    tag(differing, "财经", admin)
    undo_tags(tag(undone, "财经", admin), editor)
    tag(own, "财经", editor)
    tag(settled, "财经", admin)
    tag(settled, "财经", editor)
    assert agreement(project.first_field).pairs == [(("admin", "editor"), 3, 2)]
    assert "67%" in admin_client.get(HOME).text
    changes = admin_client.get(f"{HOME}differences/").context["changes"]
    assert [change.heading for change in changes] == [differing.text]


def test_the_history_filters_pages_and_does_not_query_per_row(project, editor, admin_client):
    counts = []
    for size in (2, 53):
        for document in make_documents(project, news(size)):
            event = tag(document, "体育", editor)
        admin_client.get(HOME)  # A query whose SQL is kept runs twice the first time.
        with CaptureQueriesContext(connection) as queries:
            page = admin_client.get(f"{HOME}history/", {"kind": "tags", "user": editor.pk})
            admin_client.get(HOME)
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert page.context["entries"][0][0].change.heading == document.text
    rest = admin_client.get(f"{HOME}history/", {"kind": "tags", "before": page.context["older"]})
    assert len(rest.context["entries"]) == 5 and not rest.context["older"]
    assert document.text in admin_client.get(event.get_absolute_url()).text
