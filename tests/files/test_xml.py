"""Repeated records, the agencies' formats, and WordPress exports."""

import random
from datetime import UTC, datetime
from html import escape

import pytest

from classifier.errors import UserError
from classifier.files import Choices, preview
from classifier.files.readers import xml_stream
from classifier.files.wordpress import post_text
from tests.files.samples import EXPECTED, NEWS, pairs, zipped


def each(template, news=NEWS):
    return "\n".join(template.format(text=escape(text), label=label) for text, label in news)


PLAIN = each("<doc><content>{text}</content><category>{label}</category></doc>")
SHAPES = {
    "no root": PLAIN,
    "wrapped": f"<reply><title>Today</title><body><items>{PLAIN}</items></body></reply>",
    "joined files": each('<?xml version="1.0"?><a topic="{label}"><p>{text}</p></a>'),
    "attributes": "<rows>" + each('<row text="{text}" label="{label}"/>') + "</rows>",
    "leaves": "<all>" + each('<review label="{label}">{text}</review>') + "</all>",
    "named fields": each(
        '<row><field name="正文">{text}</field><field name="栏目">{label}</field></row>'
    ),
    "lists": '<!DOCTYPE a SYSTEM "a.dtd">'
    + each(
        '<R TOPICS="YES"><TOPICS><D>{label}</D></TOPICS><TEXT><BODY>{text}&#3;</BODY></TEXT></R>'
    ),
    "groups": "<all>"
    + each('<section name="{label}"><doc><text>{text}</text></doc><doc><text/></doc></section>')
    + "</all>",
    "text with and without parts": each(
        "<a><text>{text}</text><label>{label}</label></a>", NEWS[:2]
    )
    + each(
        "<a><text>*<title>A</title><body>{text}</body></text><label>{label}</label></a>", NEWS[2:]
    ),
    "two kinds": PLAIN.replace("doc>", "brief>", 2),
    "Chinese": each("<新闻><正文><p>{text}</p></正文><分类 name='{label}'/></新闻>"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_records_of_any_shape(rows_in, shape):
    assert pairs(row for row in rows_in("a.xml", SHAPES[shape]) if row.text) == EXPECTED


def test_records_that_are_not_quite_xml(rows_in):
    record = "<doc>\n<url>http://a.example/?b=1&c=2</url>\n<content>涨幅<3%&nbsp;镕\x01</content>\n</doc>\n"
    rows = rows_in("a.dat", (record * 2 + PLAIN).encode("gb18030"))
    assert (rows[1].link, rows[1].text) == ("http://a.example/?b=1&c=2", "涨幅<3%\xa0镕")


def test_a_declared_encoding_is_believed(rows_in):
    content = '<?xml version="1.0" encoding="koi8-r"?><doc><text>Новости дня</text></doc>'
    assert rows_in("a.xml", content.encode("koi8-r"))[0].text == "Новости дня"


def test_a_file_for_each_record_is_not_labelled_by_its_name(rows_in):
    files = {
        f"story-{n}.xml": f"<doc><text>{text}</text></doc>" for n, (text, _) in enumerate(NEWS)
    }
    assert pairs(rows_in("a.zip", zipped(files))) == [(text, []) for text, _ in NEWS]


def test_where_the_blocks_end_changes_nothing(rows_in, monkeypatch):
    dice = random.Random(0)
    pieces = ["<![CDATA[ a > b & <!-- ]]>", "<!-- > <![CDATA[ & -->", "&amp;", "&", ">", "字", "\n"]
    texts = ["x" + "".join(dice.choices(pieces, k=12)) for _ in range(30)]
    content = "".join(f"<doc><text>{text}</text></doc>" for text in texts)
    whole = pairs(rows_in("a.xml", content))
    for size in (1, 7, 40):
        monkeypatch.setattr(xml_stream, "BLOCK", size)
        assert pairs(rows_in("a.xml", content)) == whole


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY e "x">]><a><text>&e;</text></a>', "declares XML entities"),
        (f"<all>\n{PLAIN}", f"Line {len(NEWS) + 1} of a.xml is not valid XML"),
        ("<doc><text>a</text></doc>\n<doc><text>b</doc>", "Line 2 of a.xml is not valid XML"),
        ("<a>" * 40, "32 levels"),
    ],
    ids=["entities", "cut off", "not closed", "deep"],
)
def test_broken_xml_is_refused(rows_in, content, message):
    with pytest.raises(UserError, match=message):
        rows_in("a.xml", content)


NITF = """<nitf><head><tobject><tobject.subject tobject.subject.refnum="15054000"
 tobject.subject.type="sport" tobject.subject.matter="soccer"/></tobject>
<docdata><doc-id id-string="n1"/><date.issue norm="20240305T093000Z"/></docdata></head>
<body><body.head><hedline><hl1>Cup won</hl1></hedline><distributor>Wire</distributor></body.head>
<body.content><p>The <org>club</org>
 won.</p><media><media-caption>A cup</media-caption></media><p>Fans sang.</p></body.content>
</body></nitf>"""
G2 = """<newsItem guid="n1" xml:lang="en"><itemMeta><provider qcode="nprov:Wire"/>
<versionCreated>2024-03-05T09:30:00Z</versionCreated><pubStatus qcode="stat:{}"/></itemMeta>
<contentMeta><subject qcode="a:1"><name xml:lang="de">Sport</name><name>sport</name></subject>
<subject qcode="a:2"/><subject type="cpnat:geoArea"><name>Paris</name></subject>
<headline role="hld:sub">At last</headline><headline>Cup won</headline></contentMeta>
<assert qcode="a:2"><name>soccer</name></assert><contentSet><inlineXML><html><body>
<header><h1>Cup won</h1></header><p>The club won.</p><p>Fans sang.</p></body></html></inlineXML>
</contentSet></newsItem>"""
MESSAGE = (
    '<newsMessage xmlns="http://iptc.org/std/nar/2006-10-01/"><itemSet>{}</itemSet></newsMessage>'
)
WIRES = {
    "NITF": f'<!DOCTYPE nitf SYSTEM "nitf-3-4.dtd">{NITF}',
    "G2": MESSAGE.format("<packageItem/>" + G2.format("usable")),
    "NewsML 1": f"<NewsML><NewsItem><DataContent>{NITF}</DataContent></NewsItem></NewsML>",
}


@pytest.mark.parametrize("kind", WIRES)
def test_an_agencys_story(rows_in, kind):
    [row] = rows_in("a.xml", WIRES[kind])
    assert (row.title, row.text) == ("Cup won", "The club won.\nFans sang.")
    assert (row.labels, row.source, row.outside_id) == (["sport", "soccer"], "Wire", "n1")
    assert row.date == datetime(2024, 3, 5, 9, 30, tzinfo=UTC)


def test_a_withdrawn_story_is_skipped(rows_in):
    killed, kept = rows_in("a.xml", MESSAGE.format(G2.format("canceled") + G2.format("usable")))
    assert "withdrawn" in str(killed.problem)
    assert kept.extra["names"] == "Paris"


def post(title, kind="post", status="publish", password="", category="Law &amp; order"):
    return f"""<item><title>{title}</title><guid>http://a.example/?p={title}</guid>
<content:encoded><![CDATA[<!-- wp:paragraph --><p>Words.</p>[gallery]]]></content:encoded>
<wp:post_date_gmt>2024-03-05 09:30:00</wp:post_date_gmt><wp:status>{status}</wp:status>
<wp:post_type>{kind}</wp:post_type><wp:post_password>{password}</wp:post_password>
<category domain="category"><![CDATA[{category}]]></category>
<category domain="post_tag">a</category><category domain="post_tag">b</category>
<category domain="post_format">Aside</category></item>"""


def export(*items):
    return f'<rss xmlns:wp="http://wordpress.org/export/1.2/"><channel>{"".join(items)}</channel></rss>'


def test_a_wordpress_export_gives_its_published_posts(save):
    others = post("d", status="draft"), post("s", password="x"), *[post("m", "nav_menu_item")] * 2
    source = save("a.xml", export(post("1"), post("2", category="Uncategorized"), *others))
    found = preview(source)
    assert pairs(found.rows) == [("Words.", ["Law & order"]), ("Words.", [])]
    assert found.rows[0].extra == {"tags": "a|b"}
    assert found.rows[0].date == datetime(2024, 3, 5, 9, 30, tzinfo=UTC)
    left_out = "menu item (2), draft post (1), password-protected post (1)"
    assert found.notes[0].values["parts"] == left_out
    assert [row.title for row in preview(source, Choices(sheet="draft post")).rows] == ["d"]


def test_an_export_with_no_posts_asks_what_to_read(save):
    found = preview(save("a.xml", export(post("1", "story"))))
    assert found.questions[0].candidates == ["published story"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("He [sic] told [the minister] so [1].", "He [sic] told [the minister] so [1]."),
        ('[caption id="a"]<img src="b"> A cup[/caption]One\n\n<p>Two</p>', "One\nTwo"),
        ("<figure><figcaption>A cup</figcaption></figure>One", "One"),
        ('<p class="wp-caption-text">A cup</p>One', "One"),
        ("[box]One[/box] [vc_row] [poll id=3] [[gallery]]", "One [gallery]"),
        ("One\nhttps://video.example/1\n[embed]https://video.example/2[/embed]", "One"),
        ("[caption]One [caption]A cup[/caption]", "One"),
    ],
)
def test_the_text_of_a_post(content, text):
    assert post_text(content) == text


def g2(guid, version=1, status="usable", kind="text"):
    item = G2.format(status).replace('guid="n1"', f'guid="{guid}" version="{version}"')
    return item.replace("<itemMeta>", f'<itemMeta><itemClass qcode="ninat:{kind}"/>')


@pytest.mark.parametrize("apart", [False, True])
def test_only_the_latest_version_of_a_story_is_read(rows_in, apart):
    by_address = 'uri="http://cv.iptc.org/newscodes/pubstatusg2/canceled"'
    items = [
        g2("updated", 10).replace("Fans sang", "Fans went home"),
        g2("updated", 9),
        g2("killed"),
        g2("killed", 2).replace('qcode="stat:usable"', by_address),
        g2("released", status="withheld"),
        g2("released", 2),
        g2("picture", kind="picture"),
    ]
    files = {f"{number}.xml": MESSAGE.format(item) for number, item in enumerate(items)}
    whole = f"<!-- {'terms ' * 1000} -->{MESSAGE.format(''.join(items))}"
    rows = rows_in("a.zip", zipped(files)) if apart else rows_in("a.xml", whole)
    kept = [(row.outside_id, row.text[-5:]) for row in rows if not row.problem]
    assert (len(rows), kept) == (7, [("updated", "home."), ("released", "sang.")])


def test_a_caption_in_newsml_1_is_no_story(rows_in):
    photo = """<NewsComponent><Role FormalName="Caption"/><DataContent>A cup</DataContent>
    </NewsComponent><NewsComponent><MediaType FormalName="Photo"/></NewsComponent>"""
    items = (
        f"<NewsItem>{photo}</NewsItem><NewsItem>{photo}<DataContent>Won.</DataContent></NewsItem>"
    )
    picture, story = rows_in("a.xml", f"<NewsML>{items}</NewsML>")
    assert ("a picture" in str(picture.problem), story.text) == (True, "Won.")


def test_xinhuas_cnml(rows_in):
    item = """<Item><MetaInfo><DescriptionMetaGroup><Titles><HeadLine>央行降准</HeadLine></Titles>
    <SubjectCodes><SubjectCode><MainCode><Name>财经</Name></MainCode></SubjectCode></SubjectCodes>
    </DescriptionMetaGroup></MetaInfo><Contents><ContentItem>
    <DataContent><![CDATA[<p>今天宣布。</p>]]></DataContent></ContentItem></Contents></Item>"""
    (row,) = rows_in("a.xml", f"<CNML><Envelop/><Items>{item}</Items></CNML>")
    assert (row.title, row.text, row.labels) == ("央行降准", "今天宣布。", ["财经"])
