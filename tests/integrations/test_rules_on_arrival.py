"""Rules meet a document however it comes, in a project that has no live version."""

import io

import pytest
from django.core.management import call_command

from classifier.integrations import fetching
from classifier.models import Document
from tests.support.factories import make_label, run_jobs
from tests.support.syncing import login, poll, scan, work
from tests.support.uploads import csv_bytes, imported

TEXT = "四川发生地震"


def settle():
    run_jobs("rules", "score")


@pytest.mark.parametrize("way", ["upload", "command", "feed", "edit", "wordpress"])
def test_its_tag_is_set_and_stays_a_rules(project, api, web, tmp_path, request, way):
    def state():
        document = Document.objects.of(project.first_field).get(text=TEXT)
        return document.origin, document.tags.get().label.name

    if way == "wordpress":
        wp = request.getfixturevalue("wp")
        wp.term("灾害")
        api("POST", "wordpress", login(wp))
        work()
        api("PATCH", "wordpress", {"writes_back": True})
    make_label(project, "灾害")
    api("POST", "rules", {"query": "地震", "label": "灾害", "action": "set"})
    settle()
    if way == "upload":
        imported(project, [(TEXT, ""), ("地震险大卖", "财经")])
    elif way == "command":
        (tmp_path / "a.csv").write_bytes(csv_bytes([(TEXT, ""), ("地震险大卖", "财经")]))
        call_command("import", "news", str(tmp_path / "a.csv"), stdout=io.StringIO())
    elif way == "feed":
        item = f"<item><guid>1</guid><description>{TEXT}</description></item>"
        url = web.put("/rss", f'<rss version="2.0"><channel>{item}</channel></rss>')
        api("POST", "feeds", {"url": url})
        fetching.start_due_fetches()
        run_jobs("fetch_feed")
    elif way == "edit":
        for text in ("四川下雨", TEXT):
            settle()
            api("POST", "documents", {"documents": [{"text": text, "outside_id": "a"}]})
    else:
        post = wp.post("快讯", TEXT)
        poll()
    # A command has no worker behind it.
    if way != "command":
        settle()
    if way == "wordpress":
        poll(), scan()
        assert wp.terms_of(post) == ["灾害"]
    assert state() == ("rule", "灾害")
    if way == "upload":
        imported(project, [(TEXT, "社会")])
        settle()
        assert state() == ("imported", "社会")
