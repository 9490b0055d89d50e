import random
import string
import unicodedata
from itertools import groupby

import pytest
from django.db import connection

from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.documents.queries import parse_query
from classifier.documents.search import index_documents, rebuild_index
from classifier.errors import UserError
from classifier.models import Document, SearchText
from classifier.models.search import search_texts_of
from classifier.projects.lifecycle import create_project
from tests.support.factories import make_documents


def found(project, query):
    documents = filtered_documents(project.first_field, DocumentFilter(q=query))
    return list(documents.order_by("pk").values_list("text", flat=True))


def store(project, *texts, **fields):
    return make_documents(project, [(text, None) for text in texts], **fields)


@pytest.mark.parametrize(
    ("query", "match", "near_miss"),
    [
        ("京", "北京下雪", "东经"),
        ("北京", "在北京", "东北，京城"),
        ("北京", "北\u200b京", "东北 京城"),
        ("北京大学", "考上北京大学了", "北京的大学，京大"),
        ("雪 北京", "北京下雪", "北京下雨"),
        ("𠮷野", "𠮷野家", "吉野家"),
        ("g20峰会", "Ｇ２０ 峰会", "G200峰会"),
        ("iphone", "新iPhone15发布", "iPhones"),
        ("ART", "modern art.", "a party"),
        ("cafe", "Café", "cafes"),
        ('"new york"', "New\nYork", "York is new"),
        ("“new york”", "new york", "new, york"),
        ("don't", "Don’t", "don t"),
        ("c++", "C++ 语言", "C 语言"),
        ("3.5%", "涨３．５％", "涨13.5%"),
        ("%", "5%", "5"),
        ("a_b", "a_b", "a-b"),
        ('"', 'say "hi"', "say hi"),
        ('a "OR" b', "a or b", "a"),
        ("a or b", "a or b", "a"),
        ("地震 四川 OR 云南", "云南地震", "四川下雨"),
        ("地震 AND NOT 演习", "地震", "地震演习"),
        ('-"new york"', "York is new", "New York"),
        ('"-5"', "-5度", "5度"),
        ("a - b", "a - b", "a b"),
        ("ban*", "ban*", "bank"),
        ("NULL", "null", "none"),
        ("\\", "a\\b", "ab"),
    ],
)
def test_finds_the_text_and_not_its_near_miss(project, query, match, near_miss):
    store(project, match, near_miss)
    assert found(project, query) == [match]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("OR a", "missing beside OR"),
        ("a OR OR b", "missing beside OR"),
        ("a NOT", "missing beside NOT"),
        ("a OR -b", "cannot join"),
        ("NOT a OR b", "cannot join"),
        ("（a OR b） c", "brackets"),
    ],
)
def test_a_bad_query_names_its_fault(query, cause):
    with pytest.raises(UserError, match=cause):
        parse_query(query)


def test_operators_agree_with_sets(project):
    rng, words = random.Random(2), "甲乙丙丁戊己"
    texts = [
        one.text for one in store(project, *("".join(rng.sample(words, 3)) for _ in range(40)))
    ]
    for _ in range(60):
        groups = [rng.sample(words, rng.randint(1, 3)) for _ in range(rng.randint(0, 2))]
        excluded = rng.sample(words, rng.randint(0, 2))
        parts = [*map(" OR ".join, groups), *(rng.choice(["-", "NOT "]) + w for w in excluded)]
        rng.shuffle(parts)
        assert found(project, " ".join(parts)) == [
            text
            for text in texts
            if all({*group} & {*text} for group in groups) and not {*excluded} & {*text}
        ], parts


def slow_units(text):
    def kind(character):
        if character.isspace():
            return "space"
        if character in string.digits:
            return "digit"
        return "letter" if character in string.ascii_letters else "single"

    plain = unicodedata.normalize("NFKD", text).lower()
    plain = [character for character in plain if not unicodedata.combining(character)]
    runs = [(key, "".join(run)) for key, run in groupby(plain, kind)]
    units = []
    for index, (key, run) in enumerate(runs):
        if key == "single":
            units += run
        elif key != "space":
            units.append(run)
        elif 0 < index < len(runs) - 1:
            sides = runs[index - 1][1][-1], runs[index + 1][1][0]
            if all(unicodedata.name(side).startswith("CJK UNIFIED") for side in sides):
                units.append(" ")
    return units


def slow_holds(units, term):
    return any(units[start : start + len(term)] == term for start in range(len(units)))


def test_agrees_with_a_slow_obvious_search(project):
    rng = random.Random(5)
    bits = [*"北京大学𠮷" * 4, *"  \n\u3000", *"aBＡé12２", "or", "NEAR", *"，。%_*'\\-+:^({,"]

    def text(longest):
        return "".join(rng.choices(bits, k=rng.randint(1, longest)))

    documents = store(project, *(text(30) for _ in range(150)))
    for document in documents[::2]:
        document.title = text(8)
    index_documents((document.pk, document.title, document.text) for document in documents)
    parts = [(d.text, slow_units(d.title), slow_units(d.text)) for d in documents]
    telling = 0
    for _ in range(400):
        source = rng.choice(documents).text
        start = rng.randrange(len(source))
        terms = [source[start : start + rng.randint(1, 6)], text(2)][: rng.randint(1, 2)]
        query = " ".join(f'"{t}"' if len(t.split()) > 1 or "-" in t else t for t in terms)
        wanted = [units for term in terms if (units := slow_units(term))]
        expected = [
            whole
            for whole, title, body in parts
            if all(slow_holds(title, term) or slow_holds(body, term) for term in wanted)
        ]
        assert found(project, query) == expected, query
        telling += 0 < len(expected) < len(documents)
    assert telling > 200


def test_texts_that_are_split_together_stay_apart():
    texts = ["北 ", " 京\u200b 大", "\0", "a" * 201 + "1" * 100, "b＄é"]
    wanted = [" 北 ", " 京 ｜ 大 ", "  ", f" {'a' * 100} {'a' * 100} a {'1' * 100} ", " b $ e "]
    assert list(search_texts_of(("", text) for text in texts * 200)) == wanted * 200


def test_finds_a_phrase_at_the_end_of_a_long_text(project):
    store(project, "京北" * 30_000 + "x" * 40_000 + "上海", "海上")
    assert len(found(project, "上海")) == 1


def test_follows_edits_and_removals(project):
    first, second = store(project, "北京", "天津")
    index_documents([(first.pk, "", "上海")])
    assert (found(project, "北京"), len(found(project, "上海"))) == ([], 1)
    second.search_text.delete()
    assert found(project, "天津") == []
    rebuild_index()
    assert [found(project, word) for word in ("北京", "天津", "上海")] == [["北京"], ["天津"], []]
    Document.objects.all().delete()
    assert not SearchText.objects.exists()
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("SELECT rowid FROM classifier_search('北')")
            assert not cursor.fetchall()


def test_stays_within_the_project(project, admin):
    store(create_project("Other", admin), "北京")
    assert found(project, "北京") == []


def test_takes_control_characters_and_refuses_a_long_query(project):
    store(project, "北京")
    assert found(project, "北京\0\ud800") == ["北京"]
    with pytest.raises(UserError):
        found(project, "京" * 201)
