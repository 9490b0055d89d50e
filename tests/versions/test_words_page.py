import csv
import math

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from classifier.jobs.runner import Progress
from classifier.ml.text.words import JiebaWords
from classifier.models import Document, Job, Origin, WordCounts
from classifier.predictions.answers import answerer
from classifier.projects.lifecycle import create_project
from classifier.tags.changes import tag_document
from classifier.versions.requests import start_training
from classifier.versions.words import counting
from classifier.versions.words.telling import word_use
from tests.support.factories import TOPICS, make_documents, make_label, make_version, news, run_jobs
from tests.support.shared import shared_path


@pytest.fixture
def splits(monkeypatch):
    """The texts that jieba was given."""
    texts, split = [], JiebaWords.split
    monkeypatch.setattr(JiebaWords, "split", lambda self, t: texts.append(t) or split(self, t))
    return texts


@pytest.fixture
def visit(project, editor, client_of):
    client = client_of(editor)
    return lambda name, data=None, method="get": getattr(client, method)(
        reverse(name, args=[project.slug]), data, follow=True
    )


def count(project):
    counting.start_counting(project.first_field)
    return run_jobs("words")


def train(project, recipe="linear"):
    project.first_field.recipe = recipe
    project.first_field.save(update_fields=["recipe"])
    start_training(project.first_field, None)
    run_jobs("train", "words")
    project.first_field.refresh_from_db()


def holding(project, word):
    return {
        row.label.name: row.holding
        for row in word_use(project.first_field, word).labels
        if row.holding
    }


def test_each_label_shows_its_own_words(project, visit):
    make_documents(project, news(90))
    train(project)
    for row in visit("words").context["labels"]:
        assert row.size == 30
        assert {word for word, _ in row.telling[:10]} <= set(TOPICS[row.label.name].split())


def test_a_word_counts_the_training_documents_that_hold_it_whole(project, visit):
    rows = [
        ("球队，球队", "体育"),
        ("足球队", "体育"),
        ("球队 ＮＢＡ", "财经"),
        ("Café nba", "体育"),
    ]
    documents = make_documents(project, rows)
    make_documents(project, [("球队，一", "体育")], is_test=True)
    make_documents(project, [("球队，二", "体育")], origin=Origin.MODEL)
    count(project)
    assert holding(project, "球队") == {"体育": 1, "财经": 1}
    assert holding(project, "CAFÉ") == {"体育": 1}
    page = visit("word", {"word": "球队", "label": make_label(project, "体育").pk})
    assert [row.id for row in page.context["rows"]] == [documents[0].pk]
    sport = page.context["use"].labels[1]
    assert (sport.of_label, sport.of_word) == (1 / 3, 1 / 2)
    assert "No training document holds" in visit("word", {"word": "<b>熊猫"}).text


def test_counts_follow_changes_and_nothing_is_segmented_twice(project, editor, splits):
    documents = make_documents(project, [*news(30), ("熊猫，竹子", "体育"), ("熊猫，树", "体育")])
    train(project, "bayes-jieba")
    assert len(splits) == 32
    tag_document(
        project.first_field,
        documents[-1].pk,
        [make_label(project, "汽车").pk],
        editor,
        Origin.PICKED,
    )
    Document.objects.filter(pk=documents[-2].pk).update(text="老虎", digest=1)
    make_documents(project, [("老虎，山", "财经")])
    train(project, "bayes-jieba")
    assert sorted(splits[32:]) == ["\n老虎", "\n老虎，山"]
    assert holding(project, "熊猫") == {"汽车": 1}
    assert holding(project, "老虎") == {"体育": 1, "财经": 1}


def test_slices_add_up_to_the_whole(project, monkeypatch):
    make_documents(project, news(12))
    count(project)
    whole = {word: holding(project, word) for word in TOPICS["体育"].split()}
    WordCounts.objects.all().delete()
    monkeypatch.setattr(counting, "STEP_CHARACTERS", 100)
    monkeypatch.setattr(counting, "_slice_end", lambda started: 0)
    assert len(count(project)) > 2
    assert {word: holding(project, word) for word in whole} == whole


def test_counting_gives_way_to_another_job(project, splits):
    make_documents(project, news(6))
    Job.objects.create(project=project, field=project.first_field, kind="train", state="running")
    job = Job.objects.create(
        project=project, field=project.first_field, kind="words", state="running"
    )
    counting.count_words(job, Progress(job))
    assert not splits
    assert Job.objects.filter(kind="words", state="queued").exists()


def test_a_muted_word_leaves_the_page_and_the_next_version(project, visit):
    make_documents(project, news(60))
    train(project)
    assert answerer(project.first_field).model.word_weights(["球队"]).any()
    visit("word-steer", {"word": "球队"}, "post")
    assert "球队" not in dict(visit("words").context["labels"][0].telling)
    run_jobs("train")
    project.first_field.refresh_from_db()
    assert not answerer(project.first_field).model.word_weights(["球队"]).any()
    visit("word-steer", {"word": "球队", "undo": ""}, "post")
    assert "球队" in dict(visit("words").context["labels"][0].telling)
    assert project.events.filter(values__word="球队").count() == 2


def test_a_word_is_added_to_a_label_of_this_project_only(project, admin, visit):
    label, foreign = make_label(project, "体育"), make_label(create_project("B", admin), "体育")
    for target in (label, label, foreign):
        visit("word-steer", {"word": " 冰壶 ", "label": target.pk}, "post")
        target.refresh_from_db()
    assert (label.words, foreign.words) == ("冰壶", "")


def test_a_dictionary_is_the_projects_own_and_a_version_keeps_it(project, admin, editor, visit):
    other = create_project("B", admin)
    for each in (project, other):
        make_documents(each, [*news(30), ("八一双鹿，球队", "体育")])
    file = SimpleUploadedFile("d.txt", "\ufeff八一双鹿 3 nz \r\n\r\n台中\r\n".encode())
    visit("word-lists", {"name": "dictionary", "entries": "台中", "file": file}, "post")
    train(project), count(other)
    assert project.first_field.dictionary == "台中\n八一双鹿 3 nz"
    assert (holding(project, "八一双鹿"), holding(other, "八一双鹿")) == ({"体育": 1}, {})
    page = visit("word-lists", {"name": "dictionary", "entries": ""}, "post")
    assert "八一双鹿" not in page.text
    assert "八一双鹿" in page.client.get(reverse("version-lists", args=[project.slug, 1])).text


def test_a_bad_list_is_refused_and_what_was_typed_is_kept(project, visit):
    page = visit("word-lists", {"name": "stop_words", "entries": "好词\n" + "长" * 101}, "post")
    assert "a line of its own" in page.text
    assert "好词" in page.text
    project.first_field.refresh_from_db()
    assert not project.first_field.stop_words


@pytest.mark.parametrize(
    ("name", "file", "entries"),
    [("stop_words", "stopwords_hit.txt", 749), ("dictionary", "jieba_userdict.txt", 10)],
)
def test_real_lists(project, visit, name, file, entries):
    with shared_path(f"files/{file}").open("rb") as content:
        page = visit("word-lists", {"name": name, "file": content}, "post")
    assert len(page.context["lists"][name]) == entries


def test_bylines_are_muted_in_one_step_and_leave_no_halves(project, visit):
    names = {"体育": "房小梁", "财经": "李四", "汽车": "李四"}
    make_documents(project, [(f"{text}【编辑:{names[name]}】", name) for text, name in news(60)])
    train(project)
    assert visit("bylines").context["bylines"] == [("李四", 40), ("房小梁", 20)]
    for _ in range(2):
        visit("bylines", {"name": ["李四", "房小梁"]}, "post")
    run_jobs("words")
    project.first_field.refresh_from_db()
    assert (
        project.first_field.muted_words == "李四\n房小梁"
        and not visit("bylines").context["bylines"]
    )
    telling = "".join(word for row in visit("words").context["labels"] for word, _ in row.telling)
    assert "球队" in telling and not {"房", "梁", "李"} & set(telling)


def test_a_bayes_version_shows_figures_that_can_be_checked_by_hand(
    project, editor, client_of, visit
):
    rows = [("球队 比赛", "体育"), ("球队", "体育"), ("银行", "财经")]
    make_version(project, rows, "bayes-jieba")
    page = visit("classify", {"text": "球队的球队，熊猫"}, "post")
    working = page.context["answer"].working
    assert [(stem, known) for _, stem, known in working.words if stem] == [
        *[("球队", True)] * 2,
        ("熊猫", False),
    ]
    # 球队 is present, and 比赛 and 银行 are absent.
    by_hand = {"体育": 2.5 / 3 * (1 - 1.5 / 3) * (1 - 0.5 / 3), "财经": 0.25 * 0.75 * 0.25}
    assert {c.name: math.exp(c.total) for c in working.columns} == pytest.approx(by_hand)
    assert "(2 + 0.5) / 3 = 0.8333" in page.text
    assert "k times the number of labels" in page.text
    assert "(2 + 0.5) / 3 =</span> 0.8333" in visit("word", {"word": "球队"}).text
    table = client_of(editor).get(reverse("word-table", args=[project.slug, 1])).getvalue()
    header, first, *others = csv.reader(table.decode("utf-8-sig").splitlines())
    assert header[2] == "P(word | 体育)" and len(others) == 2
    assert first[0] == "球队" and list(map(float, first[1:])) == pytest.approx(
        [2, 2.5 / 3, 0, 0.25]
    )


def test_the_page_sets_k(project, admin, client_of):
    make_documents(project, news(30))
    client_of(admin).post(reverse("train", args=[project.slug]), {"recipe": "bayes-jieba", "k": 2})
    run_jobs("train")
    project.first_field.refresh_from_db()
    assert answerer(project.first_field).model.k == project.first_field.live.settings["k"] == 2
