from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from classifier.integrations import feeds, fetching
from classifier.models import Document, Feed, Job, Origin, Tag
from classifier.projects.fields import add_field
from classifier.tags.changes import tag_document
from tests.support.factories import TOPICS, make_label, make_version, run_jobs
from tests.support.processes import serving, wait_for
from tests.support.shared import shared_path

PAGE = "/projects/news/feeds/"
ARTICLE = f"""<html><head><title>决赛</title></head><body><nav><a href="/">首页</a></nav>
<article><h1>决赛</h1><p>{"主队在决赛中连进三球，夺得冠军。" * 20}</p></article></body></html>"""


def rss(*entries):
    items = "".join(
        f"<item><guid>{key}</guid><title>Title {key}</title><link>/{key}</link>"
        f"<description>{text}</description><category>{category}</category></item>"
        for key, text, category in entries
    )
    return f'<rss version="2.0"><channel><title>Wire</title>{items}</channel></rss>'


@pytest.fixture
def add(project, admin):
    def add_feed(url, fetches_articles=False):
        return feeds.add_feed(project, admin, url, "Wire", 15, fetches_articles, {})

    return add_feed


def fetch():
    Feed.objects.update(due_at=timezone.now(), barred_until=timezone.now())
    fetching.start_due_fetches()
    run_jobs("fetch_feed")
    return Feed.objects.get()


def stored(project):
    return {
        document.outside_id: (document.text, [tag.label.name for tag in document.tags.all()])
        for document in Document.objects.visible(project)
    }


def test_preview_then_add_with_categories_as_labels(project, admin_client, web):
    make_label(project, "Sport")
    url = web.put("/rss", rss(("a", "&lt;b&gt;goal&lt;/b&gt;", "sport"), ("b", "rates", "Money")))
    preview = admin_client.post(PAGE, {"url": url})
    assert preview.context["categories"] == [("sport", "Sport"), ("Money", "")]
    assert not Document.objects.exists()
    fields = {"url": url, "minutes": 5, "category": ["sport", "Money"], "label": ["Sport", "x"]}
    assert "no label “x”" in admin_client.post(PAGE + "add/", fields).text
    admin_client.post(PAGE + "add/", fields | {"label": ["Sport", ""]})
    run_jobs("fetch_feed")
    assert stored(project) == {"a": ("goal", ["Sport"]), "b": ("rates", [])}
    assert project.first_field.labels.count() == 1


def test_categories_map_to_labels_of_any_field(project, admin_client, web):
    topics = add_field(project, None, "topics")
    (
        make_label(project, "Sport"),
        make_label(project, "Sport", topics),
        make_label(project, "Golf", topics),
    )
    url = web.put(
        "/rss", rss(("a", "putt", "sport</category><category>golf"), ("b", "goal", "all"))
    )
    offered = admin_client.post(PAGE, {"url": url}).context["categories"]
    assert offered == [("sport", "Sport"), ("golf", "topics: Golf"), ("all", "")]
    typed = {"category": ["sport", "golf", "all"], "label": ["Sport", "Golf", "Topics：sport"]}
    admin_client.post(PAGE + "add/", {"url": url, "minutes": 5, **typed})
    run_jobs("fetch_feed")
    assert set(Tag.objects.values_list("document__text", "field__name", "label__name")) == {
        ("putt", "labels", "Sport"),
        ("putt", "topics", "Golf"),
        ("goal", "topics", "Sport"),
    }


def test_a_page_that_is_no_feed_is_refused(project, admin_client, web):
    assert "not an RSS or Atom feed" in admin_client.post(PAGE, {"url": web.put("/", ARTICLE)}).text


def test_an_edited_entry_updates_its_document_and_keeps_its_tag(project, admin, web, add):
    add(web.put("/rss", rss(("a", "first", "")), ETag='"1"'))
    fetch()
    label = make_label(project, "Sport")
    tag_document(project.first_field, Document.objects.get().pk, [label.pk], admin, Origin.PICKED)
    assert fetch().failures == 0
    assert web.requests[-1].headers["If-None-Match"] == '"1"'
    web.put("/rss", rss(("b", "new", ""), ("a", "corrected", "")), ETag='"2"')
    fetch()
    assert stored(project) == {"a": ("corrected", ["Sport"]), "b": ("new", [])}


def test_errors_back_off_and_retry_after_is_honoured(admin_client, web, add):
    add(web.put("/rss", status=500))
    waits = [round((fetch().due_at - timezone.now()) / timedelta(minutes=15)) for _ in range(3)]
    assert waits == [2, 4, 8]
    assert "HTTP status 500" in admin_client.get(PAGE).text
    web.put("/rss", status=429, Retry_After="86400")
    feed = fetch()
    assert feed.due_at > timezone.now() + timedelta(hours=23)
    assert "asked us to wait" in admin_client.post(f"{PAGE}{feed.pk}/fetch/").text
    web.put("/rss", rss())
    assert fetch().failures == 0


def test_whole_articles_are_fetched_once(project, web, add):
    add(web.put("/rss", rss(("a", "摘要", ""), ("lost", "only this", ""))), fetches_articles=True)
    web.put("/a", ARTICLE)
    assert "404" in fetch().error
    fetch()
    texts = {key: text for key, (text, _) in stored(project).items()}
    assert "夺得冠军" in texts["a"]
    assert "首页" not in texts["a"]
    assert texts["lost"] == "only this"
    assert [sent.path for sent in web.requests].count("/a") == 1


def test_a_page_that_fails_later_takes_no_article_away(project, web, add):
    add(web.put("/rss", rss(("a", "摘要", ""))), fetches_articles=True)
    web.put("/a", ARTICLE)
    fetch()
    web.put("/a", status=503)
    web.put("/rss", rss(("a", "改过的摘要", "")))
    assert "503" in fetch().error
    assert "夺得冠军" in stored(project)["a"][0]


def test_odd_categories_lose_no_entry(web, add):
    many = "</category><category>".join(f"c{number}" for number in range(2500))
    odd = ["x" * 300, "7", "&#0;&#xD83D;&#55357;&#56832;", many]
    add(web.put("/rss", rss(*((f"k{n}", "text", name) for n, name in enumerate(odd)))))
    assert (fetch().error, Document.objects.count()) == ("", 4)


def test_entries_follow_a_new_mapping(project, admin, web, add):
    add(web.put("/rss", rss(("a", "text", "sport")), ETag='"1"'))
    for name in ("Money", "Sport"):
        mapping = {"sport": make_label(project, name).pk}
        feeds.change_feed(fetch(), admin, "", 15, False, mapping, paused=False)
    fetch()
    assert stored(project) == {"a": ("text", ["Sport"])}


def test_adding_a_removed_feed_again_doubles_nothing(project, admin, web, add):
    url = web.put("/rss", rss(("a", "text", "")))
    add(url)
    feeds.remove_feed(fetch(), admin)
    add(url)
    fetch()
    assert Document.objects.count() == 1


def test_several_workers_start_one_fetch(web, add, monkeypatch):
    add(web.put("/rss", rss()))
    started = []
    monkeypatch.setattr(fetching, "start_fetch", started.append)

    def task(_):
        fetching.start_due_fetches()
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(task, range(6)))
    assert len(started) == 1


def test_serve_runs_the_schedule_and_classifies(project, web, add):
    make_version(project)
    add(web.put("/rss", rss(("a", TOPICS["汽车"], ""))))
    with serving(NBWEB_ALLOWED_NETWORKS="127.0.0.1"):
        wait_for(Document.objects.filter(predictions__top_label__name="汽车").exists)
    assert not Job.objects.filter(state="failed").exists()


@pytest.mark.parametrize(
    ("name", "entries", "title"),
    [
        ("rss_36kr_categories.xml", 100, "被美团收购支付牌照"),
        ("rss_gb2312_acnnewswire.xml", 8, "JCB 与中国银联"),
        ("atom_daringfireball.atom", 48, "The Talk Show"),
    ],
)
def test_real_feeds(project, web, add, name, entries, title):
    add(web.put("/feed", shared_path(f"files/{name}").read_bytes()))
    fetch(), fetch()
    assert Document.objects.count() == entries
    assert Document.objects.last().title.startswith(title)
    assert not Document.objects.filter(text__contains="</p>").exists()


def test_the_classify_page_takes_a_link(project, viewer, client_of, web, settings):
    make_version(project)
    fields = {"text": web.put("/a", ARTICLE.replace("<p>", "<p>&lt;img src=x&gt;"))}
    page = client_of(viewer).post("/projects/news/classify/", fields).text
    assert "夺得" in page
    assert "<img" not in page
    settings.ALLOWED_NETWORKS = []
    assert "private address" in client_of(viewer).post("/projects/news/classify/", fields).text
