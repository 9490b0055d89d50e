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
