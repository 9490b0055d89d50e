from datetime import UTC, datetime

import pytest

from classifier.errors import UserError
from classifier.files.feeds import parse_feed
from tests.files.samples import docx, rss

ITEM = (
    "<item><title>央行今天宣布降息</title><link>/news/1</link><guid isPermaLink='false'>n1</guid>"
    "<category>crime, law and justice</category><category>财经</category>"
    "<pubDate>Tue, 05 Mar 2024 09:30:00 EST</pubDate>"
    "<description>&lt;p&gt;第一段&lt;/p&gt;&lt;p&gt;第二段&lt;/p&gt;</description></item>"
)
ENTITY = '<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>'


def test_docx(rows_in):
    body = (
        '<w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr><w:r><w:t>降息</w:t></w:r></w:p>'
        "<w:p><w:r><w:t>央行</w:t></w:r><w:del><w:r><w:delText>未</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>宣布</w:t><w:br/><w:t>降息</w:t></w:r></w:ins></w:p><w:p/>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>表格</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    [row] = rows_in("a.docx", docx(body))
    assert (row.title, row.text) == ("降息", "央行宣布\n降息\n表格")


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_web_page_without_its_furniture(rows_in, encoding):
    page = (
        f'<!doctype html><meta charset="{encoding}"><title>央行降息 - 晚报</title><nav>首页</nav>'
        "<h1>央行降息</h1><p>利率&amp;汇率</p><script>go()</script><p>市场平稳</p><footer>版权</footer>"
    )
    [row] = rows_in("a.html", page.encode(encoding))
    assert (row.title, row.text) == ("央行降息", "利率&汇率\n市场平稳")


@pytest.mark.parametrize(
    "content",
    [
        rss(ITEM).encode(),
        rss(ITEM, '<?xml version="1.0" encoding="gb2312"?>').encode("gbk"),
        rss(ITEM, '<?xml version="1.0" encoding="utf-16"?>').encode("utf-16"),
        rss(ITEM, "").encode("gbk"),
    ],
    ids=["utf-8", "gb2312", "utf-16", "undeclared"],
)
def test_rss(content):
    title, [row] = parse_feed(content, base_url="https://example.com/feed")
    assert (title, row.title, row.text) == ("晚报", "央行今天宣布降息", "第一段\n第二段")
    assert (row.link, row.outside_id, row.source) == ("https://example.com/news/1", "n1", "晚报")
    assert row.labels == ["crime, law and justice", "财经"]
    assert row.date == datetime(2024, 3, 5, 14, 30, tzinfo=UTC)


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>'


@pytest.mark.parametrize(
    ("title", "codec", "head", "content_type"),
    [
        ("佢哋嘅新聞", "big5hkscs", declared("Big5-HKSCS"), ""),
        ("佢哋嘅新聞", "big5hkscs", declared("big5"), "text/xml"),
        ("Новости дня", "koi8-r", "", "application/rss+xml; charset=KOI8-R"),
        ("央行降息", "gbk", declared("utf-8"), "text/xml; charset=gbk"),
        ("央行降息", "gbk", declared("gb2312"), "text/html; charset=ISO-8859-1"),
        ("央行降息", "utf-8", declared("utf-8"), "text/xml; charset=ISO-8859-1"),
        ("Café société", "latin-1", declared("ISO-8859-1"), "text/xml"),
    ],
)
def test_a_feeds_encoding(title, codec, head, content_type):
    feed = f'{head}<rss version="2.0"><channel><item><title>{title}</title></item></channel></rss>'
    assert parse_feed(feed.encode(codec), content_type=content_type).rows[0].title == title


@pytest.mark.parametrize("codec", ["utf-8", "gbk"])
def test_a_cut_character_costs_only_itself(codec):
    items = f"{ITEM}<item><title>市场平稳</title></item>"
    last = "稳".encode(codec)
    content = rss(items, declared(codec)).encode(codec).replace(last, last[:-1])
    assert [row.title for row in parse_feed(content).rows] == ["央行今天宣布降息", "市场平\ufffd"]


def test_a_caption_is_no_summary_and_a_bare_guid_no_link():
    caption = '<media:description type="plain">A long caption of the photo</media:description>'
    items = (
        f"<item><guid>12</guid>{caption}<description>Summary</description></item>"
        f"<item><guid>https://example.com/13</guid><title>Video</title>{caption}</item>"
    )
    content = rss(items).replace("<rss", '<rss xmlns:media="http://search.yahoo.com/mrss/"')
    rows = parse_feed(content.encode(), base_url="https://example.com/feed").rows
    assert [(row.text, row.link) for row in rows] == [
        ("Summary", ""),
        ("A long caption of the photo", "https://example.com/13"),
    ]


@pytest.mark.parametrize(
    ("title", "spelt", "hour"),
    [
        ("央行降息", "Tue, 05 Mar 2024 09:30:00 CST", 1),
        ("央行降息", "Tue Mar 05 09:30:00 CST 2024", 1),
        ("Rates fall in Chicago", "Tue, 05 Mar 2024 09:30:00 CST", 15),
    ],
)
def test_cst_is_chinas_in_a_chinese_feed(title, spelt, hour):
    item = f"<item><title>{title}</title><pubDate>{spelt}</pubDate></item>"
    assert parse_feed(rss(item).encode()).rows[0].date == datetime(2024, 3, 5, hour, 30, tzinfo=UTC)


def test_atom(rows_in):
    feed = (
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Acme &lt;ACM></title>'
        '<summary>Short</summary><content type="xhtml"><div><p>The whole text</p></div></content>'
        '<category term="c1" label="Business"/></entry></feed>'
    )
    [row] = rows_in("a.atom", feed)
    assert (row.title, row.text, row.labels) == ("Acme <ACM>", "The whole text", ["Business"])


def test_a_fetched_feed_may_be_empty_but_must_be_a_feed(tmp_path):
    assert parse_feed(rss("").encode()) == ("晚报", [])
    (tmp_path / "feed.xml").write_text(rss(ITEM), encoding="utf-8")
    for content in (b"<html><p>Not found</p></html>", b"", bytes(tmp_path / "feed.xml")):
        with pytest.raises(UserError, match="not an RSS or Atom feed"):
            parse_feed(content)


def test_entities_are_refused(rows_in):
    for name, content in (("a.xml", rss(ITEM, ENTITY)), ("a.docx", docx("", ENTITY))):
        with pytest.raises(UserError, match="XML entities"):
            rows_in(name, content)
