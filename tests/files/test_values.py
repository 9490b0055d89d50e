from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.files.dates import parse_date
from classifier.files.text import label_key, plain_text

PIECES = '<p> </p> <br> <b> </b> < > & &lt; &gt; &amp; lt; /p p br <!-- --> <script> a 字 <ABC> = "'


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>One\ntwo</p><P>three&nbsp;&amp; <b>four</b></P>", "One two\nthree & four"),
        ("第一行<br/>第二行", "第一行\n第二行"),
        ('<img src="a.png" alt="a > b">Acme <ACM> rose', "Acme <ACM> rose"),
        ("<style>p {}</style><!-- x --><div><o:p>Text</o:p></div>", "Text"),
        ("<p>Close it with &lt;/p&gt;</p>", "Close it with ＜/p>"),
    ],
)
def test_html_becomes_text(markup, text):
    assert plain_text(markup) == text


@pytest.mark.parametrize(
    "text",
    [
        "Acme <A> and <BR> and <P> rose",
        "1 < 2 & 3 > 2",
        "<红楼梦>",
        "the <p> tag",
        "R&D; a?b=1&copy=2&notice;  c",
    ],
)
def test_other_text_is_unchanged(text):
    assert plain_text(text) == text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n"])).map("".join), st.text())
def test_converting_twice_changes_nothing(markup, name):
    assert plain_text(plain_text(markup)) == plain_text(markup)
    assert label_key(label_key(name)) == label_key(name)


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-25", "2024/3/25", "2024.03.25", "2024年3月25日", "２０２４年３月２５日 星期一"),
        *("25/03/2024", "3/25/24", "25.03.2024", "25 March 2024", "25-Mar-24", "20240325"),
        *("March 25th, 2024", "Mon, Mar 25, 2024", "45376"),
    ],
)
def test_days(text):
    assert parse_date(text) == datetime(2024, 3, 25)


@pytest.mark.parametrize(
    "text", ["2024/3/25 14:05", "3/25/2024, 2:05:00 PM", "2024年03月25日 下午2点05分"]
)
def test_times(text):
    assert parse_date(text) == datetime(2024, 3, 25, 14, 5)


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-25T06:05:00Z", "2024-03-25 14:05+08:00", "Mon, 25 Mar 2024 14:05:00 +0800"),
        *("Mon Mar 25 14:05:00 +0800 2024", "1711346700", "1711346700000"),
    ],
)
def test_times_with_a_zone(text):
    assert parse_date(text) == datetime(2024, 3, 25, 6, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["03/04/2024", "2024-02-30", "0001-01-01", "2024", "昨天", "2024年3月25日央行宣布降息"]
)
def test_not_one_date(text):
    assert parse_date(text) is None
