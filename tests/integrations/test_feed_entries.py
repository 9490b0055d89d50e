"""However a feed names its entries, no story is lost, doubled or overwritten by another."""

import random

import pytest

from classifier.datasets.posting import NewDocument, add_documents
from classifier.integrations import feeds, fetching
from classifier.integrations.outbound import Reply
from classifier.models import Document, Feed, FeedEntry
from classifier.models.documents import digest_of

IDS = {
    "own": lambda number, place, turn: f"id-{number}",
    "none": lambda number, place, turn: "",
    "N/A": lambda number, place, turn: "N/A",
    "one for all": lambda number, place, turn: "wire",
    "places": lambda number, place, turn: str(place),
    "new each time": lambda number, place, turn: f"{turn}-{number}",
    "to https": lambda number, place, turn: f"http{'s' * (turn > 2)}://example.com/{number}",
}
LINKS = {
    "own": lambda number, turn: f"https://example.com/{number}",
    "none": lambda number, turn: "",
    "home": lambda number, turn: "https://example.com/",
    "shared by some": lambda number, turn: f"https://example.com/live/{number // 3}",
    "moved": lambda number, turn: f"https://example.com/{'news/' * (turn > 2)}{number}",
}


@pytest.fixture
def feed(project, admin):
    return feeds.add_feed(project, admin, "https://example.com/rss", "Wire", 15, False, {})


def take_in(feed, *entries):
    names = ("guid", "link", "title", "description", "pubDate")
    fields = ([f"<{n}>{v}</{n}>" for n, v in zip(names, one, strict=False) if v] for one in entries)
    items = "".join(f"<item>{''.join(each)}</item>" for each in fields)
    content = f'<rss version="2.0"><channel>{items}</channel></rss>'.encode()
    fetching._take_in(feed, Reply(feed.url, 200, {}, content), lambda share: None)
    return dict(feed.dataset.documents.values_list("pk", "text"))


@pytest.mark.parametrize("ids", IDS)
def test_each_story_keeps_one_document(project, admin, ids):
    for links in LINKS:
        rng = random.Random(ids + links)

        def words(count, rng=rng):
            return "".join(chr(0x4E00 + rng.randrange(2000)) for _ in range(count))

        feed = feeds.add_feed(project, admin, f"https://example.com/{words(4)}", "", 15, False, {})
        dated, stories, documents = rng.random() < 0.5, [], {}
        for turn in range(6):
            # An edit cannot be told from a new story at the moment when all its names change.
            if stories and turn != 3 and ids != "new each time":
                edited = rng.choice(stories[-3:])
                edited[rng.randrange(2)] += words(2)
            stories += [[words(9), words(30)] for _ in range(rng.randint(1, 3))]
            shown = list(enumerate(stories))[:-7:-1]
            entries = [
                (IDS[ids](n, place, turn), LINKS[links](n, turn), title, text, dated * date)
                for place, (n, (title, text)) in enumerate(shown)
                for date in [f"2024-03-05T09:{n:02}:00Z"]
            ]
            before, documents = documents, take_in(feed, *entries)
            assert sorted(documents.values()) == sorted(text for _, text in stories), (links, turn)
            assert all(documents[pk].startswith(text) for pk, text in before.items())


def test_entries_with_one_id_link_and_title_all_arrive(feed):
    entries = [("N/A", "/", "快讯", f"第{number}条消息的正文") for number in range(9)]
    take_in(feed, *entries[:8])
    assert sorted(take_in(feed, *entries[1:]).values()) == [text for *_, text in entries]


def test_a_daily_column_is_a_story_a_day_and_a_rewrite_is_none(feed):
    for day in (1, 2, 3):
        take_in(
            feed, (f"w{day}", "/weather", "Weather", f"Sunny, {min(day, 2)} C", f"2024-03-0{day}")
        )
    take_in(feed, ("a", "/a", "Blast heard", "More soon"))
    texts = take_in(feed, ("a", "/a", "Gas leak hurts two", "A pipe burst"))
    assert sorted(texts.values()) == ["A pipe burst", "Sunny, 1 C", "Sunny, 2 C", "Sunny, 2 C"]


def test_whole_articles_do_not_double_when_ids_and_links_change(feed, monkeypatch):
    monkeypatch.setattr(fetching, "fetch_article", lambda link: ("", "The whole long article"))
    feed.fetches_articles = True
    assert take_in(feed, ("1", "/old", "Final", "Short")) == take_in(
        feed, ("x", "/new", "Final", "Short")
    )


@pytest.mark.parametrize("guid", ["a", ""])
def test_an_erased_story_stays_away_but_its_id_may_be_used_again(feed, guid):
    take_in(feed, (guid, "/a", "Title", "text"))
    Document.objects.all().delete()
    assert take_in(feed, (guid, "/a", "Title", "text, edited")) == {}
    assert list(take_in(feed, (guid, "/b", "Other", "news")).values()) == ["news"]


def test_what_the_first_release_stored_does_not_double(feed):
    """It kept one story of those with one id, and made links of bare guids."""
    rows = [
        NewDocument("one", "First", outside_id="N/A", link="https://example.com/1"),
        NewDocument("A caption", "Second", outside_id="7", link="https://example.com/7"),
        NewDocument("three", "快讯", outside_id=f"{digest_of('快讯', 'three'):x}"),
    ]
    ids = add_documents(feed.dataset, rows, None)
    for row in rows:
        digest = digest_of(row.title, repr((row.text, row.link, [], False)))
        FeedEntry.objects.create(feed=feed, outside_id=row.outside_id, digest=digest)
    entries = [("N/A", "/1", "First", "one"), ("7", "", "Second", "two"), ("", "", "快讯", "three")]
    texts = take_in(Feed.objects.get(), *entries, ("N/A", "/4", "Fourth", "four"))
    assert [texts.pop(pk) for pk in ids] + list(texts.values()) == ["one", "two", "three", "four"]
